package alerts_test

import (
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

var ofCNI = []story.PodOption{story.OwnedBy("DaemonSet", "cni"), story.TolerateAll}

func draining() *story.Story {
	return story.New().Pod("web").Pod("cni-1", ofCNI...).At(time.Minute).Choose("Underutilized").Delete()
}

func terminating() *story.Story {
	return draining().Evict("web").At(70 * time.Second).Finish("web").Terminate()
}

func shuttingDown() *story.Story {
	return terminating().At(72*time.Second).ShutDown().Kill("cni-1", false).Reject("cni-2", ofCNI...)
}

// verdictOn judges a story's last disruption, and moves the verdict's times so that the story ends now.
func verdictOn(s *story.Story) *rules.Obituary {
	all := s.Disruptions()
	o := rules.Judge(all[len(all)-1], rules.DefaultSettings())
	o.Symptoms.Until, o.AsOf = time.Now().Add(o.Symptoms.Until.Sub(o.AsOf)), time.Now()
	return &o
}

func renamed(o *rules.Obituary, node string) *rules.Obituary {
	o.Node, o.TraceID = node, o.TraceID+node
	return o
}

// ledger stands for the enforcer, which renews its verdicts all the time unless it is stuck.
type ledger struct {
	mutex     sync.Mutex
	verdicts  []*rules.Obituary
	births    []*rules.Birth
	rotations []rules.Rotation
	behind    error
	stuck     bool
}

func ledgerOf(verdicts ...*rules.Obituary) *ledger { return &ledger{verdicts: verdicts} }

func (l *ledger) set(behind error, verdicts ...*rules.Obituary) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.verdicts, l.behind = verdicts, behind
}

func (l *ledger) Births() []*rules.Birth {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.births
}

func (l *ledger) Obituaries() (renewed []*rules.Obituary, behind error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, o := range l.verdicts {
		verdict := *o
		if !l.stuck {
			verdict.AsOf = time.Now()
		}
		renewed = append(renewed, &verdict)
	}
	return renewed, l.behind
}

func did(name string, result lifecycle.ActionResult) lifecycle.Action {
	return lifecycle.Action{Name: name, Result: result}
}

func (l *ledger) Rotations() []rules.Rotation { return l.rotations }
