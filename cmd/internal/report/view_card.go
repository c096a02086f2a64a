package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// The views are what the page's script is given: worded as the text is, with times in Unix milliseconds.
// Unlike -o json they are no promise. html/types.js repeats their fields.

// Card is what the page needs of every obituary, to search, draw and add them up.
type Card struct {
	Trace    string   `json:"trace"`
	Name     string   `json:"name"`
	Cluster  string   `json:"cluster,omitempty"`
	Pool     string   `json:"pool,omitempty"`
	Cause    string   `json:"cause"`
	Planned  bool     `json:"planned,omitempty"`
	Status   string   `json:"status"`
	Standing standing `json:"standing"`
	Harm     string   `json:"harm,omitempty"`
	Start    int64    `json:"start"`
	// From, To and Lasted include what outlived the Node, such as the instance.
	From   int64  `json:"from"`
	To     int64  `json:"to"`
	Lasted string `json:"lasted"`
	// Took is missing until there is an outcome. It and Leaving are in milliseconds.
	Took    *int64     `json:"took,omitempty"`
	Leaving int64      `json:"leaving,omitempty"`
	Moved   int        `json:"moved,omitempty"`
	Bars    []stepView `json:"bars,omitempty"`
	Pins    []pinView  `json:"pins,omitempty"`
	Costs   []costView `json:"costs,omitempty"`
	Open    *openView  `json:"open,omitempty"`
	// Text is what search looks in, in lower case.
	Text string `json:"text"`
}

// pinView is a finding that is more than information.
type pinView struct {
	Rule     rules.Name     `json:"rule"`
	Severity rules.Severity `json:"severity"`
	At       int64          `json:"at"`
}

type costView struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Pods      int    `json:"pods,omitempty"`
	WorkLost  int    `json:"workLost,omitempty"`
	// Down and Unseen are in milliseconds, and each outage is a start and an end.
	Down    int64      `json:"down,omitempty"`
	Unseen  int64      `json:"unseen,omitempty"`
	Outages [][2]int64 `json:"outages,omitempty"`
}

type openView struct {
	Waiting string `json:"waiting"`
	Next    string `json:"next"`
	// IsBlocked is true if it will not end by itself.
	IsBlocked bool `json:"blocked,omitempty"`
}

// CardOf sums one obituary up, which need not be among the report's own.
func (r Report) CardOf(o *rules.Obituary) Card {
	lastSeen := r.lastSeen(o)
	from, to := o.Extent()
	c := Card{
		Trace: o.TraceID, Name: o.Name(), Cluster: o.Cluster, Pool: o.Pool, Cause: string(o.Cause), Planned: o.Planned,
		Status: statusOf(o, lastSeen), Standing: standingOf(o), Harm: worstHarm(o),
		Start: o.Start.UnixMilli(), From: from.UnixMilli(), To: to.UnixMilli(), Lasted: phrase.Span(took(o)),
		Leaving: o.Leaving().Milliseconds(), Moved: len(o.Displaced()), Costs: costViewsOf(o, r.Namespaces),
	}
	if to.Sub(o.Start) > took(o)+lifecycle.Tolerance {
		c.Lasted = phrase.Span(to.Sub(o.Start))
	}
	if !lastSeen.IsZero() {
		c.Lasted += "…"
	}
	if !o.End.IsZero() {
		c.Took = new(took(o).Milliseconds())
	}
	for _, s := range o.Steps {
		if s.Pod == "" && s.Name != lifecycle.StepLeaseGC && !strings.HasPrefix(string(s.Name), "mark") {
			c.Bars = append(c.Bars, stepViewOf(o, s))
		}
	}
	for _, f := range o.Findings {
		if f.Severity.AtLeast(rules.Warning) {
			c.Pins = append(c.Pins, pinView{f.Rule, f.Severity, f.At.UnixMilli()})
		}
	}
	if waiting := waitingAsOf(o, lastSeen); waiting != "" {
		isBlocked := slices.ContainsFunc(o.Findings, func(f rules.Finding) bool { return f.Ongoing }) || o.Blocker() != nil
		c.Open = &openView{waiting, o.NextWhileOpen(), isBlocked}
	}
	c.Text = searchTextOf(o, fieldsOf(o, lastSeen), c.Costs)
	return c
}

func costViewsOf(o *rules.Obituary, namespaces []string) []costView {
	views := map[lifecycle.Workload]*costView{}
	viewOf := func(w lifecycle.Workload) *costView {
		w = rules.OverAllRuns(w)
		if views[w] == nil {
			views[w] = &costView{Namespace: w.Namespace, Name: w.Name, Kind: w.Kind}
		}
		return views[w]
	}
	for w, cost := range o.Costs() {
		v := viewOf(w)
		v.Pods, v.WorkLost = v.Pods+cost.Pods, v.WorkLost+cost.WorkLost
		v.Down += lifecycle.FromSeconds(cost.OutageSeconds).Milliseconds()
		v.Unseen += lifecycle.FromSeconds(cost.UnseenSeconds).Milliseconds()
	}
	for i := range o.Impact {
		impact := &o.Impact[i]
		outages, _ := impact.OwnOutages(o.AsOf)
		for _, outage := range outages {
			v := viewOf(impact.Workload)
			v.Outages = append(v.Outages, [2]int64{outage.Start.UnixMilli(), cmp.Or(outage.End, impact.End, o.AsOf).UnixMilli()})
		}
	}
	var all []costView
	for _, w := range slices.SortedFunc(maps.Keys(views), lifecycle.Workload.Compare) {
		if len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace) {
			all = append(all, *views[w])
		}
	}
	return all
}

func searchTextOf(o *rules.Obituary, fields []field, costs []costView) string {
	var text strings.Builder
	add := func(words ...string) {
		for _, word := range words {
			text.WriteString(word)
			text.WriteByte(' ')
		}
	}
	add(o.Name(), string(o.Outcome), o.ProviderID)
	for _, f := range slices.Concat(fields, notesOf(o)) {
		add(f.Text)
	}
	for _, f := range o.Findings {
		add(string(f.Rule), string(f.Severity), f.Message)
	}
	for i := range o.Pods {
		add(o.Pods[i].Key())
	}
	for _, cost := range costs {
		add(cost.Namespace + "/" + cost.Name)
	}
	return strings.ToLower(text.String())
}
