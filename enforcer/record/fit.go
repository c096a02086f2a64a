package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// These bound an obituary's JSON.
const (
	// MaxSize lets a record, with its spans, fit the 1.5 MiB that etcd takes once both are compressed.
	MaxSize = 2 << 20
	// MaxLogged lets a log line fit the 256 KiB that log stores take.
	MaxLogged = 240 << 10
)

// Fit returns the obituary and its JSON, with the long lists shortened if that is over the size.
func Fit(whole *rules.Obituary, size int) (*rules.Obituary, []byte, error) {
	text := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(text)
	o, err := fit(whole, size, text)
	if err != nil {
		return nil, nil, err
	}
	return o, bytes.Clone(text.Bytes()), nil
}

func fit(whole *rules.Obituary, size int, text *bytes.Buffer) (*rules.Obituary, error) {
	if whole.IsOutline {
		return nil, errors.New("only the outline of its obituary is at hand")
	}
	o, most := whole, max(len(whole.Pods), len(whole.Facts), len(whole.Steps), 64)
	for {
		text.Reset()
		switch err := json.MarshalWrite(text, o, jsonv1.DefaultOptionsV1()); {
		case err != nil, text.Len() <= size:
			return o, err
		case most == 0:
			return nil, fmt.Errorf("the obituary of %.64q takes %d bytes at its shortest", o.Name(), text.Len())
		}
		most = most * 3 / 4
		o = new(shortened(*whole, most))
	}
}

// shortened keeps at most that many of each list, and every finding.
func shortened(o rules.Obituary, most int) rules.Obituary {
	pods := len(o.Pods)
	o.Pods = slices.SortedStableFunc(slices.Values(o.Pods), func(a, b lifecycle.Pod) int { return cmp.Compare(worth(&b), worth(&a)) })
	o.Pods = first(o.Pods, most)
	kept := map[string]bool{"": true}
	for i := range o.Pods {
		kept[o.Pods[i].Key()] = true
	}
	o.Steps = slices.DeleteFunc(slices.Clone(o.Steps), func(s lifecycle.Step) bool { return !kept[s.Pod] })
	const fewest = 32 // of the lists that tell the story
	o.Steps = ends(o.Steps, 2*most+fewest)
	o.Facts, o.Outages, o.Actions = ends(o.Facts, most+fewest), ends(o.Outages, most+fewest), ends(o.Actions, most+fewest)
	o.Impact, o.Volumes, o.Links = first(o.Impact, most), first(o.Volumes, most), first(o.Links, most)
	o.Shortfalls, o.FailedJobs, o.Harms = first(o.Shortfalls, most), first(o.FailedJobs, most), first(o.Harms, most)
	o.Findings = slices.Clone(o.Findings)
	for i := range o.Findings {
		f := &o.Findings[i]
		f.Objects, f.Evidence = first(f.Objects, most/4+1), first(f.Evidence, most/4+1)
	}
	if o.DrainWait != nil {
		wait := *o.DrainWait
		wait.Blockers, o.DrainWait = first(wait.Blockers, most/4+1), &wait
	}
	o.NotKnown = append(slices.Clone(o.NotKnown), rules.NotKnown{
		Question: fmt.Sprintf("what was cut to make this copy fit, which keeps %d of %d pods", len(o.Pods), pods),
		Collect:  "a recording next time, with `nodeobit record`",
	})
	return o
}

// worth ranks a pod by how likely anyone is to ask after it.
func worth(p *lifecycle.Pod) int {
	switch {
	case p.Rejected:
		return 0
	case p.Role != lifecycle.RoleWorkload:
		return 1
	}
	return 2
}

func first[S ~[]E, E any](list S, most int) S { return list[:min(len(list), most)] }

func ends[S ~[]E, E any](list S, most int) S {
	if len(list) <= most {
		return list
	}
	return slices.Concat(list[:most/2], list[len(list)-most/2:])
}
