package derive

import (
	"regexp"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file draws from logs, Events and dumps what a watch would have said of the pods.

// shutdownTime is how long a kubelet that has announced a shutdown goes on stopping pods.
const shutdownTime = 5 * time.Minute

// Kubernetes generates the ends of names from this alphabet. A DaemonSet's pod is its name and five
// such characters; a static pod ends with its node's name.
const generated = `[bcdfghjklmnpqrstvwxz2456789]`

var (
	deploymentPod  = regexp.MustCompile(`.-` + generated + `{8,10}-` + generated + `{5}$`)
	cronJobPod     = regexp.MustCompile(`.-\d{8}-` + generated + `{5}$`)
	statefulSetPod = regexp.MustCompile(`.-\d{1,4}$`)
	daemonSetPod   = regexp.MustCompile(`^(.+)-` + generated + `{5}$`)
)

// completeUnwatchedPods fills in the pods that were not watched.
func completeUnwatchedPods(d *draft) {
	shutdown := d.Facts.First(lifecycle.Shutdown).At
	during := func(at time.Time) bool {
		return !shutdown.IsZero() && !at.Before(shutdown.Truncate(time.Second)) && at.Sub(shutdown) < shutdownTime
	}
	for i := range d.Pods {
		p := &d.Pods[i]
		if p.Watched {
			continue
		}
		bornDying := p.Rejected || during(p.Created)
		if !p.Deleted.Known && p.Evicted.IsZero() && during(p.Deleted.At) && !bornDying {
			p.Killed.At, p.Deleted = lifecycle.Earliest(p.Killed.At, p.Deleted.At), lifecycle.Stop{}
		}
		if p.Role == "" && isWorkloadName(p.Name, d.Node) {
			p.Role = lifecycle.RoleWorkload
		}
		// Only a DaemonSet keeps sending pods to a node that is shutting down.
		m := daemonSetPod.FindStringSubmatch(p.Name)
		if m != nil && p.Owner == "" && (p.Role == lifecycle.RoleDaemonSet || p.Role == "" && bornDying) {
			p.Role, p.OwnerKind, p.Owner = lifecycle.RoleDaemonSet, "DaemonSet", m[1]
		}
	}
}

func isWorkloadName(pod, node string) bool {
	return !strings.HasSuffix(pod, "-"+node) &&
		(deploymentPod.MatchString(pod) || cronJobPod.MatchString(pod) || statefulSetPod.MatchString(pod))
}

// extendDumpedPods counts a pod that a dump shows running as there for as long as the drain still waits.
// Karpenter terminates a node once its pods have left, so a Node that is still up shows that too.
func extendDumpedPods(d *draft) {
	if d.Drain.Start.IsZero() || !d.Drain.End.IsZero() {
		return
	}
	nodeSeen := d.life.node.Seen
	awaits, stillUp := d.Awaits(), d.DrainedByKarpenter() && len(d.Outages) == 0
	for i := range d.Pods {
		p := &d.Pods[i]
		if p.Watched || p.Seen.IsZero() || !p.Left().IsZero() {
			continue
		}
		if stillUp && awaits(p) {
			p.AliveUntil, d.Drain.BlockedUntil = lifecycle.Latest(p.AliveUntil, nodeSeen), lifecycle.Latest(d.Drain.BlockedUntil, nodeSeen)
		}
		if p.Stopped().IsZero() {
			p.AliveUntil = lifecycle.Latest(p.AliveUntil, d.Drain.BlockedUntil)
		}
	}
}
