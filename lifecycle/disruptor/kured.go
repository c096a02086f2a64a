package disruptor

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	kuredName = "kured"
	// kuredInProgress is opt-in, and set while the node still waits for the lock.
	kuredInProgress = "weave.works/kured-reboot-in-progress"
)

// kured drains a node, reboots it and uncordons it when it is back. It sends no Events.
func kured() Disruptor {
	return Disruptor{
		Name: kuredName,
		Markers: []Marker{
			{When: cordonedBy(kuredName), Cause: lifecycle.CauseReboot},
			// kubectl leaves out managedFields unless it is asked for them.
			{Annotation: kuredInProgress, When: cordonedByNobodyKnown, Cause: lifecycle.CauseReboot, Since: kuredSince},
			{Annotation: kuredInProgress, Cause: lifecycle.CauseReboot, Standing: true},
		},
	}
}

// kuredSince falls back on the annotation's own time, which can be far earlier, only to put the cordon before an outage.
func kuredSince(node *corev1.Node, value string) time.Time {
	if since := cordonedSince(node, value); !since.IsZero() || isReady(node) {
		return since
	}
	since, _ := time.Parse(time.RFC3339, value) // zero if it is masked
	return since
}

var kuredSentences = []sentence{
	says(`^Draining node (\S+)$`, drainBegun(kuredName, lifecycle.CauseReboot)...),
	says(`^Error draining (\S+):`, lifecycle.Fact{Kind: lifecycle.NodePresent, Actor: kuredName}),
	says(`^(?:Triggering reboot for node|Commanding reboot for node:|Running command: .* for node:) (\S+)$`,
		lifecycle.Fact{Kind: lifecycle.RebootCalled, Actor: kuredName, Cause: lifecycle.CauseReboot}),
	says(`^Uncordoning node (\S+)$`, uncordoned(kuredName)),
}

// KuredLog follows kured's log, oldest line first.
type KuredLog struct {
	// draining has the nodes whose drain began, and has not failed.
	draining map[string]bool
}

// IsKuredStep reports whether [KuredLog.Read] finds anything in the message.
func IsKuredStep(message string) bool {
	_, ok := readSentences(kuredSentences, LogLine{Message: message})
	return ok
}

// Read says what the next line means. kured logs no end of a drain: it goes on to reboot, with --force-reboot even after an error.
func (k *KuredLog) Read(line LogLine) (Statement, bool) {
	s, ok := readSentences(kuredSentences, line)
	if !ok {
		return s, false
	}
	if k.draining == nil {
		k.draining = map[string]bool{}
	}
	last := s.Facts[len(s.Facts)-1]
	if last.Kind == lifecycle.RebootCalled && k.draining[s.Node] {
		s.Facts = []lifecycle.Fact{{Kind: lifecycle.DrainFinished, Actor: kuredName, Inferred: true}, last}
	}
	k.draining[s.Node] = last.Kind == lifecycle.Draining
	return s, true
}
