package filter

import (
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// The kinds of name that are no workload's.
const (
	KindPod     = "Pod"
	KindService = "Service"
	KindNode    = "Node"
)

// kinds has kubectl's words for each, in the singular.
var kinds = map[string]string{
	"pod": KindPod, "po": KindPod, "service": KindService, "svc": KindService,
	"deployment": "Deployment", "deploy": "Deployment", "statefulset": "StatefulSet", "sts": "StatefulSet",
	"daemonset": "DaemonSet", "ds": "DaemonSet", "replicaset": "ReplicaSet", "rs": "ReplicaSet", "job": "Job",
	"cronjob": "CronJob", "cj": "CronJob",
	"node": KindNode, "no": KindNode, "nodeclaim": KindNode, "nodedisruption": KindNode, "obit": KindNode,
}

// KindOf reads a kind as kubectl does: deploy, Deployments and deployment.apps are one. It is empty for any other word.
func KindOf(word string) string {
	word, _, _ = strings.Cut(strings.ToLower(word), ".")
	if kind, known := kinds[word]; known {
		return kind
	}
	return kinds[strings.TrimSuffix(word, "s")]
}

// Name picks pods or workloads. Its namespace and its name are patterns, and its kind and its namespace can be empty.
type Name lifecycle.Workload

// IsWorkload reports whether it names that workload.
func (n Name) IsWorkload(w lifecycle.Workload) bool {
	if !n.isIn(w.Namespace) {
		return false
	}
	if n.Kind == "ReplicaSet" && w.Kind == "Deployment" {
		hash, isOwn := strings.CutPrefix(n.Name, w.Name+"-")
		return isOwn && !strings.Contains(hash, "-")
	}
	is := func(w lifecycle.Workload) bool { return (n.Kind == "" || n.Kind == w.Kind) && matches(n.Name, w.Name) }
	return is(w) || is(rules.OverAllRuns(w))
}

// IsPod reports whether it names that pod.
func (n Name) IsPod(namespace, pod string) bool {
	return (n.Kind == "" || n.Kind == KindPod) && n.isIn(namespace) && matches(n.Name, pod)
}

func (n Name) isIn(namespace string) bool {
	return n.Namespace == "" || matches(n.Namespace, namespace)
}

// Kubernetes makes the random parts of names of these characters.
const random = `[bcdfghjklmnpqrstvwxz2456789]`

var (
	ofDeployment  = regexp.MustCompile(`^` + random + `{1,10}-` + random + `{5}$`)
	ofStatefulSet = regexp.MustCompile(`^\d+$`)
	ofOthers      = regexp.MustCompile(`^(\d+-)?` + random + `{5}$`)
)

// IsNewPodOf reports whether it is the name that the workload would give a pod, such as a replacement on another node.
func (n Name) IsNewPodOf(w lifecycle.Workload) bool {
	suffix, isOwn := strings.CutPrefix(n.Name, w.Name+"-")
	if !isOwn || n.Kind != "" && n.Kind != KindPod || !n.isIn(w.Namespace) {
		return false
	}
	switch w.Kind {
	case "Deployment":
		return ofDeployment.MatchString(suffix)
	case "StatefulSet":
		return ofStatefulSet.MatchString(suffix)
	}
	return w.Kind != KindPod && ofOthers.MatchString(suffix)
}
