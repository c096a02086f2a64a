package tracker

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// volumes has each node's VolumeAttachments.
type volumes map[string][]derive.Attachment

func (all volumes) observe(v lifecycle.Volume) {
	ofNode := all[v.Node]
	i := slices.IndexFunc(ofNode, func(known derive.Attachment) bool { return known.Name == v.Name })
	if i < 0 {
		all[v.Node] = append(ofNode, derive.Attachment{Volume: v, FirstSeen: v.Seen})
		return
	}
	known := &ofNode[i]
	known.FirstSeen = lifecycle.Earliest(known.FirstSeen, v.Seen)
	if v.Seen.After(known.Seen) || v.Seen.Equal(known.Seen) && known.Gone.IsZero() {
		known.Volume = v // an attachment's name comes back when its volume does
	}
}

// endMissing reports whether a complete list lacked any of the node's.
func (all volumes) endMissing(node string, list period.Period) (ended bool) {
	for i := range all[node] {
		if v := &all[node][i]; v.Seen.Before(list.From) && v.Gone.IsZero() {
			v.Gone, ended = v.Seen, true // the last time that it is shown to have been attached
		}
	}
	return ended
}

func (all volumes) forget(node string, before time.Time) {
	all[node] = slices.DeleteFunc(all[node], func(v derive.Attachment) bool { return !v.Gone.IsZero() && v.Gone.Before(before) })
	if len(all[node]) == 0 {
		delete(all, node)
	}
}
