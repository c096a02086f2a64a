package cli

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	records "github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/rules"
)

// logged is the obituaries that were found in files, by trace ID: one for each cluster. Each keeps the verdict that it had.
type logged map[string][]*rules.Obituary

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
	known := l[o.TraceID]
	i := slices.IndexFunc(known, func(k *rules.Obituary) bool { return agree(k.Cluster, o.Cluster) })
	switch {
	case i < 0:
		l[o.TraceID] = append(known, o)
	case !known[i].Closed && (o.Closed || o.AsOf.After(known[i].AsOf)):
		known[i] = o
	}
	return o.AsOf, nil
}

func oldestFirst(a, b rules.Obituary) int {
	return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Name(), b.Name()),
		cmp.Compare(a.TraceID, b.TraceID), cmp.Compare(a.Cluster, b.Cluster))
}
