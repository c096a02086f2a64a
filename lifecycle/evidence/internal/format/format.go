// Package format knows what each program's log and each export means. A format is one file here, and one line in the list below.
package format

import (
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
)

// all is the order in which the formats are offered an entry. The more a format takes on little proof, the later it comes.
var all = []func(*collect.File) frame.Format{
	newWatchEvents,
	newObituaries,
	newAuditLog,
	newDumps,
	newKarpenterLog,
	newKubeletLog,
	newEventTable,
}

// For returns every format, ready to read into that file.
func For(file *collect.File) []frame.Format {
	formats := make([]frame.Format, len(all))
	for i, newFormat := range all {
		formats[i] = newFormat(file)
	}
	return formats
}
