package ui

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	refresh = 500 * time.Millisecond
	// recordsAtOnce lets what is open show while thousands of records are still being unpacked.
	recordsAtOnce = 500
	pingEvery     = time.Second
	pingTimeout   = 3 * time.Second
	leaseEvery    = 3 * time.Second
	// The forecast lists the whole cluster, so it rests for a multiple of the time that this took.
	forecastRest, shortestForecastRest = 100, 15 * time.Second
)

// Installation is what the leader's Lease says of an installed nodeobit. It is zero if there is none, or that is not known.
type Installation struct {
	IsUp      bool
	DownSince time.Time
}

// Cluster shows the stored records, and what it sees happening itself.
type Cluster struct {
	// Observer is nil if the user may not watch the cluster. Records are then all that there is, and NoObserver says why.
	Observer   *enforcer.Observer
	NoObserver error
	Records    *record.Client
	Filter     filter.Filter
	Log        *slog.Logger
	// Ping asks the API server for anything.
	Ping         func(context.Context) error
	Forecast     func(context.Context) (check.Result, error)
	Installation func(context.Context) Installation
	// BringUpToDate says which of a report's open records are known to be current.
	BringUpToDate func(context.Context, *report.Report)

	past *past
	// shown names the open cards of the last round.
	shown []string
	// contact is when all was last current. The births and rotations are as of then.
	contact   time.Time
	births    []rules.Birth
	rotations []rules.Rotation

	pingFailure atomic.Pointer[error]
	installed   atomic.Pointer[Installation]
	forecast    atomic.Pointer[check.Result]
}

// Run keeps the board current until the context ends.
func (c *Cluster) Run(ctx context.Context, board *Board) {
	var running sync.WaitGroup
	defer running.Wait()
	in := newInbox()
	c.past = newPast(report.Report{Namespaces: c.Filter.Namespaces}, func(o *rules.Obituary) bool { return c.Filter.Matches(o, o.AsOf) })
	running.Go(func() { in.follow(ctx, c.Records, c.Log) })
	running.Go(func() { c.keepPinging(ctx) })
	c.installed.Store(&Installation{})
	running.Go(func() { c.keepReadingLease(ctx) })
	if c.Observer != nil {
		running.Go(func() { c.Observer.Run(ctx) })
		running.Go(func() { c.keepForecasting(ctx) })
	}
	for ctx.Err() == nil {
		b := in.take(recordsAtOnce)
		board.apply(c.round(ctx, b))
		if b.left == 0 {
			delay.For(ctx, refresh)
		}
	}
}

func (c *Cluster) round(ctx context.Context, b batch) update {
	u := update{entries: map[string]*entry{}, status: c.status(b)}
	for _, id := range c.shown {
		if _, isOver := c.past.closed[id]; !isOver {
			u.entries[id] = nil
		}
	}
	c.past.takeIn(b, u.entries, func(o *rules.Obituary) {
		if c.Observer != nil {
			c.Observer.TakeIn(o)
		}
	})
	open := c.open(ctx, u)
	u.frame, c.shown = open, nil
	for i := range open.Obituaries {
		o := &open.Obituaries[i]
		c.shown, u.entries[o.TraceID] = append(c.shown, o.TraceID), new(newEntry(open.CardOf(o),
			func() report.Details { return open.DetailsOf(o) },
			func(r *report.Report) { r.Obituaries = append(r.Obituaries, *o) }))
	}
	u.frame.Obituaries = slices.Grow(slices.Clip(open.Obituaries), len(c.past.closed))
	c.past.addTo(&u.frame)
	c.addPresent(&u.frame, u.status.State)
	return u
}

// open prefers what it sees to a record, which is written only a few times in a disruption.
func (c *Cluster) open(ctx context.Context, u update) report.Report {
	r := report.Report{Current: map[string]bool{}, Namespaces: c.Filter.Namespaces, IsOfRecords: true}
	var seen []*rules.Obituary
	if c.Observer != nil {
		seen = c.Observer.Obituaries()
	}
	byID := map[string]rules.Obituary{}
	clear(c.past.watched)
	for _, o := range seen {
		own := *o
		if stored := c.past.open[o.TraceID]; stored != nil { // only the installation knows which actions are on
			own.Actions, own.Cluster, own.Links = stored.Actions, stored.Cluster, stored.Links
			if c.installed.Load().IsUp && o.HasGap() && !stored.HasGap() { // it watched before this process did
				own.NotKnown = stored.NotKnown
			}
		}
		switch _, isOver := c.past.closed[o.TraceID]; {
		case isOver:
		case o.Closed:
			c.past.addOwn(&own, u.entries)
		default:
			byID[o.TraceID], r.Current[o.TraceID] = own, u.status.State != Lost
			c.past.watched[o.TraceID] = &own
		}
	}
	for id, stored := range c.past.open {
		if _, isSeen := byID[id]; !isSeen {
			o := *stored
			o.Steps = slices.Clone(o.Steps) // their waits are counted on
			byID[id] = o
		}
	}
	r.Obituaries = c.Filter.Apply(slices.Collect(maps.Values(byID)), time.Now())
	if c.Observer == nil && u.status.State != Lost {
		c.BringUpToDate(ctx, &r)
	}
	return r
}

// addPresent adds what no record has.
func (c *Cluster) addPresent(r *report.Report, state State) {
	if c.Observer == nil {
		r.Skipped = append(r.Skipped, fmt.Sprintf("rotations, births and the forecast: %v", c.NoObserver))
		return
	}
	if state == Live {
		var births []rules.Birth
		for _, b := range c.Observer.Births() {
			births = append(births, *b)
		}
		slices.SortFunc(births, func(a, b rules.Birth) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID)) })
		c.births, c.rotations = c.Filter.Births(births, time.Now()), c.Filter.Rotations(c.Observer.Rotations(), time.Now())
	}
	r.Births, r.BirthsAreCurrent, r.Rotations, r.Forecast = c.births, state == Live, c.rotations, c.forecast.Load()
}

func (c *Cluster) status(b batch) Status {
	var behind error
	if c.Observer != nil {
		behind = c.Observer.Current()
	}
	switch failure := c.pingFailure.Load(); {
	case failure != nil:
		return lostSince(c.contact, *failure)
	case behind != nil && !c.contact.IsZero():
		return lostSince(c.contact, behind)
	case behind != nil:
		return Status{Loading, fmt.Sprintf("Reading the cluster: %v.", behind)}
	case !b.isListed || b.left > 0:
		return Status{Loading, "Reading the records, the newest first."}
	}
	c.contact = time.Now()
	switch {
	case apierrors.IsForbidden(b.absent):
		return Status{Live, "Live. You may not read the records, so the page has only what it has seen itself."}
	case b.absent != nil:
		return Status{Live, "Live. nodeobit is not installed in this cluster, so the page has only what it has seen itself."}
	}
	if since := c.installed.Load().DownSince; !since.IsZero() {
		return Status{Live, "Live, but the installed nodeobit has been down since " + since.Format(time.DateTime) +
			" UTC. It keeps no records and takes no action."}
	}
	return Status{Live, "Live."}
}

// keepPinging notices a server that is away long before a quiet watch could.
func (c *Cluster) keepPinging(ctx context.Context) {
	for ctx.Err() == nil {
		timed, cancel := context.WithTimeout(ctx, pingTimeout)
		if err := c.Ping(timed); err != nil {
			c.pingFailure.Store(&err)
		} else {
			c.pingFailure.Store(nil)
		}
		cancel()
		delay.For(ctx, pingEvery)
	}
}

func (c *Cluster) keepReadingLease(ctx context.Context) {
	for ctx.Err() == nil {
		c.installed.Store(new(c.Installation(ctx)))
		delay.For(ctx, leaseEvery)
	}
}

func (c *Cluster) keepForecasting(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		result, err := c.Forecast(ctx)
		rest := max(forecastRest*time.Since(began), shortestForecastRest)
		if err != nil {
			rest = shortestForecastRest
			result = check.Result{AsOf: began.UTC(), Skipped: []string{"The cluster could not be checked: " + err.Error()}}
		}
		c.forecast.Store(&result)
		delay.For(ctx, rest)
	}
}
