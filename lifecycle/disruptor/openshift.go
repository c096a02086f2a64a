package disruptor

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const machineConfigDaemon = "machine-config-daemon"

// openShift is the machine config daemon, which drains a node and reboots it to apply an update.
func openShift() Disruptor {
	return Disruptor{
		Name: machineConfigDaemon,
		Markers: []Marker{{Annotation: "machineconfiguration.openshift.io/state", Value: "Working", When: cordoned,
			Cause: lifecycle.CauseReboot, Since: cordonedSince}},
		ReadEvent: readOpenShiftEvent,
	}
}

// readOpenShiftEvent goes by the messages: the reasons are common words, and a table may have no source.
func readOpenShiftEvent(e Event) (lifecycle.Observation, bool) {
	is := func(reason, opening string) bool { return e.Reason == reason && strings.HasPrefix(e.Message, opening) }
	notice := lifecycle.Fact{Kind: lifecycle.Warned, Actor: machineConfigDaemon, Cause: lifecycle.CauseReboot}
	reboot := lifecycle.Fact{Kind: lifecycle.RebootCalled, Actor: machineConfigDaemon, Cause: lifecycle.CauseReboot}
	var always, unwatched []lifecycle.Fact
	switch {
	case is("Cordon", "Cordoned node to apply update"):
		always = []lifecycle.Fact{notice}
	case is("Drain", "Draining node to update config"):
		always, unwatched = []lifecycle.Fact{notice}, drainBegun(machineConfigDaemon, lifecycle.CauseReboot)
	case is("Reboot", "Node will reboot into config"): // never after a drain that failed
		always = []lifecycle.Fact{reboot}
		unwatched = []lifecycle.Fact{{Kind: lifecycle.DrainFinished, Actor: machineConfigDaemon, Inferred: true}}
	case is("Uncordon", "Update completed for config"):
		unwatched = []lifecycle.Fact{uncordoned(machineConfigDaemon)}
	}
	if !e.Watched {
		always = append(always, unwatched...)
	}
	if len(always) == 0 {
		return nothing()
	}
	return e.states(always...)
}
