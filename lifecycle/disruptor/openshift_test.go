package disruptor_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestOpenShift(t *testing.T) {
	working := func(n *corev1.Node) { n.Annotations["machineconfiguration.openshift.io/state"] = "Working" }
	const daemon, draining = "machine-config-daemon", "Draining node to update config."
	rebooting := func() *story.Story {
		return shutDown(evicted(marked(working, cordonBy("machine-config-controller"))).Event("Reboot", "Node will reboot into config a"))
	}
	runSequences(t, map[string]sequence{
		"down": {story: rebooting(), cause: "reboot", by: daemon, steps: taintedAndDrained, quiet: true},
		"back": {story: later(rebooting().Ready(), mnt).EditNode(unmark), cause: "reboot", by: daemon, outcome: "recovered",
			steps: taintedAndDrained},
		"only its Event shows it": {story: shutDown(drained(marked().Event("Drain", draining))), cause: "reboot", by: daemon,
			steps: onlyDrained, quiet: true},
		"an update that needs no drain": {story: later(marked(working), 5*mnt)},
	})
}
