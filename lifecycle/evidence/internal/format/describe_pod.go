package format

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var (
	terminating = regexp.MustCompile(`^Terminating \(lasts (` + agePattern + `)\)`)
	toleration  = regexp.MustCompile(`^(?:([^\s=:]*)(?:=([^\s:]*))?(?::(\w+))?)??(?:\s*\b(op=Exists))?(?:\s+for \d+s)?$`)
)

// describePod reads `kubectl describe pod`. It takes only the keys that are named here, and so no environment.
func (f *printed) describePod(d *description) error {
	f.node, _, _ = strings.Cut(strings.TrimPrefix(d.top("Node"), "<none>"), "/")
	pod := &corev1.Pod{ObjectMeta: d.metadata(), Spec: podSpecOf(d)}
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { // one can hold the whole manifest
		return !disruptor.ReadsPodAnnotation(key) && key != corev1.MirrorPodAnnotationKey
	})
	if kind, name, found := strings.Cut(d.top("Controlled By"), "/"); found {
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
	pod.Spec.NodeName, pod.Status.Phase, pod.Status.Reason = f.node, corev1.PodPhase(d.top("Status")), d.top("Reason")
	lasts := terminating.FindStringSubmatch(d.top("Status"))
	if lasts != nil {
		pod.Status.Phase = corev1.PodRunning
	}
	grace, _ := strconv.ParseInt(strings.TrimSuffix(d.top("Termination Grace Period"), "s"), 10, 32)
	dated := f.withDates(pod, d)
	switch {
	case f.RefusedTime():
		return skip.ErrNoTime
	// kubectl prints the owner between these two. One that was cut away would read as none.
	case pod.OwnerReferences == nil && (d.isElided || !d.has("IP") || !d.has("Containers")):
		return errPartDescription
	}
	f.paste.DescribePod(collect.DescribedPod{Node: f.node, Line: d.line, State: func(printed time.Time) kube.Change {
		state := dated
		if printed.Equal(lifecycle.Undated) {
			state = pod
		}
		// The deletion's stamp is the end of the grace period. While that is ahead, kubectl prints no age.
		if lasts != nil && !printed.IsZero() && lasts[1] != "<invalid>" {
			age, _ := parseAge(lasts[1])
			state.DeletionTimestamp = new(metav1.NewTime(printed.Add(-min(age, lifecycle.OldestAge))))
			state.DeletionGracePeriodSeconds = &grace
		}
		return kube.Change{Seen: cmp.Or(printed, latestOf(stampsOf(state))), Type: watch.Added, Object: state}
	}})
	return nil
}

func podSpecOf(d *description) corev1.PodSpec {
	spec := corev1.PodSpec{PriorityClassName: d.top("Priority Class Name")}
	if priority, err := strconv.ParseInt(d.top("Priority"), 10, 32); err == nil {
		spec.Priority = new(int32(priority))
	}
	for _, text := range d.list("Tolerations") {
		m := toleration.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		t := corev1.Toleration{Key: m[1], Value: m[2], Effect: corev1.TaintEffect(m[3])}
		if m[4] != "" {
			t.Operator = corev1.TolerationOpExists
		}
		spec.Tolerations = append(spec.Tolerations, t)
	}
	return spec
}

// withDates returns a copy of the pod that has its start and its containers' ends. If the node's shutdown ended it, it tells of that.
func (f *printed) withDates(pod *corev1.Pod, d *description) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.CreationTimestamp = f.timeOf(d.top("Start Time"))
	var current *corev1.ContainerStateTerminated
	for _, l := range d.under("Containers") {
		switch {
		case l.key == "State":
			current = nil
			if l.value == "Terminated" {
				current = &corev1.ContainerStateTerminated{}
			}
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
				corev1.ContainerStatus{State: corev1.ContainerState{Terminated: current}})
		case l.key == "Finished" && current != nil:
			current.FinishedAt, current = f.timeOf(l.value), nil
		}
	}
	ended := latestOf(stampsOf(pod))
	isKilled := strings.Contains(d.top("Message"), "node shutdown") && ended.After(pod.CreationTimestamp.Time)
	if isKilled {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue,
			Reason: corev1.PodReasonTerminationByKubelet, Message: d.top("Message"), LastTransitionTime: metav1.NewTime(ended)}}
	}
	if (isKilled || pod.Status.Reason == "NodeShutdown") && f.node != "" && !ended.IsZero() {
		f.SawAside(ended)
		f.Emit(lifecycle.Observation{Seen: ended, Source: f.Source(d.line), About: lifecycle.Subject{Node: f.node},
			Facts: []lifecycle.Fact{{Kind: lifecycle.Shutdown, At: ended, Inferred: true}}})
	}
	return pod
}
