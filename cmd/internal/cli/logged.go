package cli

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	records "github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/rules"
)

// logged holds the obituaries that were found in files, by trace ID. Each keeps the verdict that it had.
type logged map[string]*rules.Obituary

// add takes an obituary as it is logged, or as a record packs it, and returns its time.
func (l logged) add(text []byte) (asOf time.Time, err error) {
	var packed v1alpha1.Obituary
	if json.Unmarshal(text, &packed) == nil && packed.Encoding != "" {
		if text, err = records.JSON(packed); err != nil {
			return asOf, err
		}
	}
	o, err := records.Parse(text)
	if err != nil {
		return asOf, err
	}
	if known := l[o.TraceID]; known == nil || !known.Closed && (o.Closed || o.AsOf.After(known.AsOf)) {
		l[o.TraceID] = o
	}
	return o.AsOf, nil
}

// among adds them to those that were judged from evidence. Of two accounts of one disruption, a closed
// one that was stored stays: its writer watched all of it.
func (l logged) among(judged []rules.Obituary) []rules.Obituary {
	if len(l) == 0 {
		return judged
	}
	byName := map[string][]*rules.Obituary{}
	for _, o := range l {
		byName[o.Name()] = append(byName[o.Name()], o)
	}
	stored := maps.Clone(l)
	all := slices.DeleteFunc(judged, func(o rules.Obituary) bool {
		i := slices.IndexFunc(byName[o.Name()], func(s *rules.Obituary) bool { return sameDisruption(s, &o) })
		if i >= 0 && !byName[o.Name()][i].Closed {
			delete(stored, byName[o.Name()][i].TraceID)
			return false
		}
		return i >= 0
	})
	for _, o := range stored {
		all = append(all, *o)
	}
	slices.SortFunc(all, oldestFirst)
	return all
}

// sameDisruption also goes by time, since a log alone gives another trace ID.
func sameDisruption(stored, judged *rules.Obituary) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	from, to := stored.Extent()
	return stored.TraceID == judged.TraceID || agree(stored.NodeUID, judged.NodeUID) && agree(stored.Claim, judged.Claim) &&
		!judged.Start.After(to) && !cmp.Or(judged.End, judged.AsOf).Before(from)
}

func oldestFirst(a, b rules.Obituary) int {
	return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.TraceID, b.TraceID))
}
