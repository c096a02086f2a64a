package disruptor

import (
	"regexp"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
)

var announcement = regexp.MustCompile(`^Node (\S+)(?: \(pool (\S+)\))? is disrupted: ([a-z-]+), (not )?planned\. Trace ([0-9a-f]{32})`)

// ReadAnnouncement reads the Event that nodeobit puts on a displaced workload. That is a verdict and no evidence,
// so it gives no facts, and no disruptor is asked.
func ReadAnnouncement(reason, message string) (d lifecycle.Disruption, ok bool) {
	if reason != "NodeDisrupted" {
		return d, false
	}
	m := announcement.FindStringSubmatch(message)
	if m == nil || !slices.Contains(lifecycle.Causes(), lifecycle.Cause(m[3])) {
		return d, false
	}
	d.Node, d.Pool, d.Cause, d.Planned, d.TraceID = m[1], m[2], lifecycle.Cause(m[3]), m[4] == "", m[5]
	return d, true
}
