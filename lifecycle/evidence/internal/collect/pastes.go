package collect

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Unnamed is the name of a node whose Events were pasted without it.
const Unnamed = "unnamed"

// Paste is what kubectl printed for people at one moment, which it does not state.
//
// Its ages are dated if other evidence shows that moment. If not, they count back from [lifecycle.Undated].
type Paste struct {
	// Printed is that moment, if a Lease in the paste shows it. Heard is a living node's heartbeat, which is up to 5 minutes earlier.
	Printed, Heard time.Time
	// notBefore is the latest date in the paste.
	notBefore time.Time

	file   *File
	events []agedEvent
	// ofAge counts the Events of each age, so that their rows give them an order.
	ofAge map[time.Duration]int
	pod   *DescribedPod
	// clashes is true if dated evidence tells of the pod's node, or of anything that the Events do.
	clashes bool
}

// agedEvent is an Event, and what it says if it is counted back from [lifecycle.Undated].
type agedEvent struct {
	event       *corev1.Event
	first, last time.Duration
	line        int
	says        lifecycle.Observation
}

// NewPaste starts one.
func (f *File) NewPaste() *Paste {
	p := &Paste{file: f, ofAge: map[time.Duration]int{}}
	f.pastes = append(f.pastes, p)
	return p
}

// Add takes an Event with the ages of its first and its latest occurrence.
func (p *Paste) Add(e *corev1.Event, first, last time.Duration, line int) error {
	const mostInOrder = 999
	rank := time.Duration(min(p.ofAge[last]+1, mostInOrder)) * time.Millisecond
	aged := agedEvent{event: e, line: line}
	aged.first, aged.last = min(max(first, last), lifecycle.OldestAge)-rank, min(last, lifecycle.OldestAge)-rank
	var err error
	aged.says, err = kube.Translator{Disruptors: p.file.Translator.Disruptors}.Translate(aged.at(lifecycle.Undated))
	if err != nil {
		return err
	}
	p.file.usable = true
	if e.InvolvedObject.Name != Unnamed {
		p.file.sight.noteObject(e)
	}
	_, announces := disruptor.ReadAnnouncement(e.Reason, e.Message)
	if o := &aged.says; announces || len(o.Facts) > 0 || o.Pod != nil || o.Complaint != nil || o.FailedJob != nil {
		p.events = append(p.events, aged)
		p.ofAge[last]++
	}
	return nil
}

func (a *agedEvent) at(printed time.Time) kube.Change {
	a.event.FirstTimestamp, a.event.LastTimestamp = metav1.NewTime(printed.Add(-a.first)), metav1.NewTime(printed.Add(-a.last))
	return kube.Change{Seen: a.event.LastTimestamp.Time, Type: watch.Added, Object: a.event}
}

// Describe takes the state of a Node or a NodeClaim, whose times are dates. It waits for a UID, which `describe node` lacks:
// without one the Node would read as another of the same name.
func (p *Paste) Describe(change kube.Change, line int) {
	f := p.file
	f.usable, p.notBefore = true, change.Seen
	f.described = append(f.described, func() {
		node, isNode := change.Object.(*corev1.Node)
		if known := f.names.nodes[change.Object.GetName()]; isNode && known != nil && !known.reused {
			node.UID = types.UID(known.uid)
		}
		f.emitState(change, line)
	})
}

// DescribedPod is a pod's state, whose deletion has only an age.
type DescribedPod struct {
	Node string
	Line int
	// State is given the moment of printing: a date, [lifecycle.Undated], or zero if no age can be used.
	State func(printed time.Time) kube.Change
}

// DescribePod takes one.
func (p *Paste) DescribePod(pod DescribedPod) { p.file.usable, p.pod = true, &pod }

func (f *File) emitState(change kube.Change, line int) {
	f.Begin(line)
	change.Source.File, change.Source.Line = f.Name, line
	o, err := f.Translator.Translate(change)
	if err != nil {
		f.Skip(err, line, nil)
		return
	}
	f.sight.noteObject(change.Object)
	f.Vouch(change.Seen, func() { f.observe(o) })
}
