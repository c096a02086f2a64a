package archive

// state is how far a disruption's record has come, as this process knows it.
//
//	unstored ──> open ──> closing ──> closed
//	    │          │         │          ▲
//	    ▼          ▼         ▼          │
//	     foreign ──> foreignClosing ────┘
//
// The record's own label says only what others need: open until it is closed, and then whether its trace is sent.
type state int

const (
	// unstored has no record, yet or any more.
	unstored state = iota
	// open has a record whose obituary still changes.
	open
	// closing has its final obituary, and waits for its last spans and for the write that closes it.
	closing
	// closed needs no more writes here. Its trace may still wait in the outbox.
	closed
	// foreign has a record that must be left as it is, so it goes on in memory.
	foreign
	// foreignClosing is closing for one that is foreign.
	foreignClosing
)

// event is what can happen to a record.
type event int

const (
	// storedOpen and storedClosed mean that this process or another has written it so.
	storedOpen event = iota
	storedClosed
	// foundForeign means that it cannot be read, or that it is an installation's and this process is none.
	foundForeign
	deleted
	// finalized means that the disruption has closed.
	finalized
	// letGo means that it has closed without a write: in memory, or on the leader.
	letGo
)

func (s state) isClosing() bool { return s == closing || s == foreignClosing }
func (s state) isForeign() bool { return s == foreign || s == foreignClosing }

// next is the state after the event.
func (s state) next(e event) state {
	switch {
	case e == storedClosed, e == letGo:
		return closed
	case s == closed && e != storedOpen: // a record that is open must be closed, whatever was thought of it
		return closed
	case e == finalized && s.isForeign(), e == foundForeign && s.isClosing():
		return foreignClosing
	case e == finalized, s.isClosing():
		return closing
	case e == foundForeign:
		return foreign
	case e == deleted:
		return unstored
	}
	return open
}
