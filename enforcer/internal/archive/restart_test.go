package archive

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	rotatedNodes = 8
	webReplicas  = 6
	shortSettle  = 3 * time.Second
)

type dice struct{ *rand.Rand }

func (d dice) upTo(most time.Duration) time.Duration { return time.Duration(d.Int64N(int64(most) + 1)) }

// rotation deletes one node after another. The pods of one workload are evicted onto those that are left.
type rotation struct {
	dice
	// left holds the nodes that take pods. The last is never deleted.
	left   []*story.Story
	pods   map[*story.Story][]string
	made   int
	agenda []happening
}

type happening struct {
	at time.Duration
	do func(now time.Duration)
}

func rotate(d dice) (changes []kube.Change) {
	r := &rotation{dice: d, pods: map[*story.Story][]string{}}
	for i := range rotatedNodes + 1 {
		r.left = append(r.left, story.Named(fmt.Sprint("node-", i)).At(-time.Minute).Lease(watch.Added, true))
	}
	nodes := slices.Clone(r.left)
	for range webReplicas {
		r.startPod(-30 * time.Second)
	}
	at := 5 * time.Second
	for _, node := range nodes[:rotatedNodes] {
		at += d.upTo(2 * time.Second)
		r.plan(at, func(now time.Duration) { r.remove(node, now) })
	}
	for len(r.agenda) > 0 {
		next := r.agenda[0]
		r.agenda = r.agenda[1:]
		next.do(next.at)
	}
	for _, node := range nodes {
		changes = append(changes, node.Changes[1:]...) // the first ends a list
	}
	slices.SortStableFunc(changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	return changes
}

func (r *rotation) plan(at time.Duration, do func(time.Duration)) {
	i, _ := slices.BinarySearchFunc(r.agenda, at, func(h happening, at time.Duration) int { return int(h.at - at) })
	r.agenda = slices.Insert(r.agenda, i, happening{at, do})
}

func (r *rotation) startPod(now time.Duration) {
	r.made++
	node, name := r.left[r.IntN(len(r.left))], fmt.Sprint("web-", r.made)
	advance(node, now).Pod(name, story.OwnedBy("StatefulSet", "web"))
	r.pods[node] = append(r.pods[node], name)
}

func (r *rotation) remove(node *story.Story, now time.Duration) {
	r.left = r.left[1:]
	advance(node, now).Delete()
	then := func(at time.Duration, do func()) {
		r.plan(at, func(time.Duration) { advance(node, at); do() })
	}
	for _, pod := range r.pods[node] {
		evicted := now + r.upTo(time.Second)
		then(evicted, func() { node.Evict(pod) })
		r.plan(evicted+20*time.Millisecond+r.upTo(time.Second), r.startPod)
		then(evicted+time.Second, func() { node.Finish(pod) })
	}
	gone := now + 8*time.Second + r.upTo(5*time.Second)
	then(now+5*time.Second, func() { node.Terminate() })
	then(now+7*time.Second, func() { node.ShutDown() })
	then(gone, func() { node.NodeGone() })
	then(gone+r.upTo(2*time.Second), func() { node.ClaimGone() })
	then(gone+r.upTo(5*time.Second), func() { node.Lease(watch.Deleted, true) })
}

func advance(s *story.Story, to time.Duration) *story.Story {
	return s.At(max(to, s.Now().Sub(story.Start)))
}

// watchedFrom returns what a process that starts at that time is told: a list of each kind, and then
// its changes, late by up to the lag. It is ready once every list has ended.
func watchedFrom(d dice, all []kube.Change, start time.Time, lag time.Duration) (told []kube.Change, ready time.Time) {
	for _, kind := range []string{"Node", "NodeClaim", "Lease", "Pod"} {
		began := start.Add(d.upTo(time.Second))
		ended := began.Add(d.upTo(time.Second))
		ready = lifecycle.Latest(ready, ended)
		listed, last := map[string]kube.Change{}, ended
		var later []kube.Change
		for _, c := range all {
			switch {
			case kube.KindOf(c.Object).Kind != kind:
			case c.Seen.After(began):
				last = lifecycle.Latest(last, c.Seen.Add(d.upTo(lag)))
				c.Seen = last
				later = append(later, c)
			case c.Type == watch.Deleted:
				delete(listed, c.Object.GetName())
			default:
				c.Type, c.Seen = watch.Added, began
				listed[c.Object.GetName()] = c
			}
		}
		for _, name := range slices.Sorted(maps.Keys(listed)) {
			told = append(told, listed[name])
		}
		told = append(append(told, kube.EndOfList(kind, began, ended)), later...)
	}
	slices.SortStableFunc(told, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	return told, ready
}

// liveUntilKilled is one process: it takes the records over, and writes them at the archive's pace.
func liveUntilKilled(t *testing.T, told []kube.Change, ready, killed time.Time, records map[string]*rules.Obituary) {
	options := lifecycle.DefaultOptions()
	options.Settle = shortSettle
	store, paces := tracker.New(options), map[string]*pace{}
	for now := ready; now.Before(killed); now = now.Add(500 * time.Millisecond) {
		for ; len(told) > 0 && !told[0].Seen.After(now); told = told[1:] {
			if c := told[0]; c.Type == watch.Bookmark {
				store.Unobserved(lifecycle.Object(kube.KindOf(c.Object).Kind), time.Time{}, c.Seen)
			}
			story.Feed(store, told[0])
		}
		if now.Equal(ready) {
			for _, id := range slices.Sorted(maps.Keys(records)) {
				store.Restore(&records[id].Disruption)
				paces[id] = &pace{written: progressOf(records[id]), wroteAt: records[id].AsOf}
			}
		}
		for _, d := range store.Disruptions(now) {
			store.Pin(&d)
			stored, o := records[d.TraceID], new(rules.Judge(d, rules.DefaultSettings()))
			if stored == nil {
				paces[d.TraceID] = &pace{}
			} else if stored.Closed || !o.Closed && !paces[d.TraceID].due(progressOf(o), now) {
				continue
			}
			text, err := json.Marshal(o)
			require.NoError(t, err)
			records[d.TraceID] = &rules.Obituary{}
			require.NoError(t, json.Unmarshal(text, records[d.TraceID]))
			paces[d.TraceID].wrote(progressOf(o), now)
		}
	}
}

func TestARotationEndsInOneClosedRecordForEachNodeWhateverTheKillsAndTheLag(t *testing.T) {
	for seed := range uint64(48) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		lag, longestLife := []time.Duration{50 * time.Millisecond, time.Second, 4 * time.Second}[seed%3], []time.Duration{2 * time.Second, 10 * time.Second}[seed%2]
		changes, records := rotate(d), map[string]*rules.Obituary{}
		// One process finds the last end, and one that starts after the settling time closes its record.
		for now, after := story.Start, 0; after < 2; {
			if now.After(changes[len(changes)-1].Seen.Add(time.Duration(after) * (shortSettle + 5*time.Second))) {
				after++
			}
			told, ready := watchedFrom(d, changes, now, lag)
			killed := ready.Add(time.Millisecond + d.upTo(longestLife))
			liveUntilKilled(t, told, ready, killed, records)
			now = killed.Add(d.upTo(3 * time.Second))
		}

		nodes := map[string]bool{}
		for _, o := range records {
			name := fmt.Sprintf("seed %d, %s", seed, o.Node)
			assert.False(t, nodes[o.Node], "%s has two records", name)
			nodes[o.Node] = true
			assert.True(t, o.Closed, "%s is open: %+v", name, o.Impact)
			for _, i := range o.Impact {
				assert.LessOrEqual(t, i.ReadyBefore, webReplicas, name)
			}
			for _, f := range o.Findings {
				assert.Equal(t, rules.Info, f.Severity, "%s: %s", name, f.Message)
			}
		}
		assert.Len(t, nodes, rotatedNodes, "seed %d", seed)
	}
}
