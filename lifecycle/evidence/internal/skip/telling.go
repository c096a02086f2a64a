package skip

import (
	"bytes"
	"errors"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// tellingWords are programs' own words for a node's end. They are short, since a page's layout can break a line anywhere.
var tellingWords = bytes.Split([]byte("disrupting |disrupted-node|deprovisioning |tainted node|deleted node|deleting node|Deleting node|"+
	"expired nodeclaim|interruption message|karpenter.sh/disrupt|DisruptionTerminating|FailedDraining|Interrupt|NodeNotReady|"+
	"RemovingNode|NodeDisrupted|Rebooted|NodeShutdown|node shutdown|node is shutting|Shutdown manager|stopped posting|"+
	"SchedulingDisabled|ToBeDeleted|Scale-down: removing|Draining node|Draining the node|evicting pod|Evicted pod|"+
	"PreemptScheduled|BidEvicted"), []byte("|"))

// SpeaksOfDisruption reports whether the start of a text has such words.
func SpeaksOfDisruption(text []byte) bool {
	const searched = 4096
	text = text[:min(len(text), searched)]
	return slices.ContainsFunc(tellingWords, func(words []byte) bool { return bytes.Contains(text, words) })
}

// IsTelling reports whether what is skipped for that reason speaks of a disruption.
func IsTelling(why error, text []byte) bool {
	if errors.As(why, new(loosejson.Error)) { // the text runs on into lines that are yet to be read
		text, _, _ = bytes.Cut(text[:min(len(text), 1<<20)], []byte("\n"))
	}
	// Alert rules and CRDs have those words too.
	isOtherKind := !isLoss(why) && !errors.Is(why, ErrUnreadable) && bytes.Contains(text, []byte(`"apiVersion"`))
	return !isOtherKind && SpeaksOfDisruption(text)
}
