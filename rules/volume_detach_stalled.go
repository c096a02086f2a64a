package rules

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// VolumeDetachStalled finds volumes that held a drained node for too long.
const VolumeDetachStalled Name = "volume-detach-stalled"

var volumeDetachStalled = Rule{VolumeDetachStalled, Warning, func(e *evaluation) {
	if e.Detach.Blocked() <= e.settings.VolumeStall {
		return
	}
	f := Finding{
		At: e.Detach.Start.Add(e.settings.VolumeStall), Step: lifecycle.StepDetachVolumes, Ongoing: e.ongoing(e.Detach.End),
		Evidence: []Evidence{{At: e.Detach.Start, Text: "the wait for volumes began", Source: e.Facts.First(lifecycle.VolumesAwaited).Source}},
		Next:     "Find the attachment with " + kubectl("get volumeattachments") + ", then read the CSI driver's log.",
	}
	var names []string
	for _, v := range e.Volumes {
		if !v.Gone.IsZero() && (f.Ongoing || v.Gone.Before(f.At)) {
			continue
		}
		text := v.Name + " was still attached"
		if v.PersistentVolume != "" {
			text += ", for the volume " + v.PersistentVolume
		}
		names = append(names, v.Name)
		f.Objects = append(f.Objects, Object{Kind: string(lifecycle.ObjectVolume), Name: v.Name})
		f.Evidence = append(f.Evidence, Evidence{At: lifecycle.Earliest(v.Gone, e.Detach.BlockedUntil), Text: text})
	}
	f.Message = fmt.Sprintf("Volumes held the drained node for %s; the evidence does not name them.", phrase.Span(e.Detach.Blocked()))
	if len(names) > 0 {
		f.Message = fmt.Sprintf("Volumes held the drained node for %s: %s.", phrase.Span(e.Detach.Blocked()), phrase.SomeOf(names))
		f.Next = "Read the detach error, then the CSI driver's log: " + kubectl("describe volumeattachment %s", names[0])
	}
	e.report(f)
}}
