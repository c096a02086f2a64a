package frame

import (
	"bytes"
	"regexp"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// JSON and gzip show where they end. YAML and plain lines do not, so a cut shows only in what is missing.

var (
	errCutLine   = skip.Lost("a last line that is cut off")
	errCutList   = skip.Lost("the end of a YAML list that is cut off: it lacks the `kind: List` that kubectl writes last")
	errCutObject = skip.Lost("the end of a YAML object that is cut off")

	// keyStub is a line that ends before its key does.
	keyStub = regexp.MustCompile(`^[ >]*(-|[a-zA-Z]*)$`)
	// openKey is a last line whose value never came.
	openKey = regexp.MustCompile(`(:|(^|\n) *-)\s*$`)
	// klogStub is a journal's line that ends in klog's time.
	klogStub = regexp.MustCompile(`\]: ([IWEF][\d :.]*)?$`)
	// logOpening is how a line of a log or an export begins, and prose does not.
	logOpening = regexp.MustCompile(`^"?([IWEF]\d|\d{4}|\d+$|\[pod/|[A-Z][a-z][a-z] [ \d]\d )`)
)

// isLast reports whether the line ends the file without a newline.
func isLast(w *window, line []byte) bool {
	return w.source != nil && !bytes.HasSuffix(line, []byte("\n"))
}

// leavesOpen reports whether a line ends inside a quotation or an object.
func leavesOpen(line []byte) bool {
	quotes := bytes.Count(line, []byte(`"`)) - bytes.Count(line, []byte(`\"`))
	return quotes%2 == 1 || bytes.Count(line, []byte("{")) > bytes.Count(line, []byte("}"))
}

// endsHere reports whether nothing follows but, at most, the start of a key.
func endsHere(w *window) bool {
	line := w.peekLine(chunk)
	return isLast(w, line) && keyStub.Match(line)
}

// lastFields has, for each kind, a field that the API server always writes, and that kubectl prints late.
var lastFields = map[string][]string{
	"Node": {"status", "conditions"}, "Pod": {"status", "phase"}, "NodeClaim": {"status"}, "Event": {"reason"},
	"PodDisruptionBudget": {"status", "disruptionsAllowed"}, "Lease": {"spec"}, "VolumeAttachment": {"status"},
}

// isCutObject tells whether the object that ends a file lacks its end. Only one that begins as kubectl's
// does is judged, since people also write a few fields by hand.
func isCutObject(document, object []byte) bool {
	if !bytes.HasPrefix(bytes.TrimLeft(document, " "), []byte("apiVersion:")) {
		return false
	}
	metadata := loosejson.Member(object, "metadata")
	if openKey.Match(document) || metadata == nil {
		return true
	}
	if loosejson.Text(loosejson.Member(metadata, "creationTimestamp")) == nil {
		return loosejson.Member(metadata, "name") == nil && loosejson.Member(object, "involvedObject") == nil
	}
	for condition := range loosejson.Elements(loosejson.Member(loosejson.Member(object, "status"), "conditions")) {
		if loosejson.Member(condition, "type") == nil {
			return true
		}
	}
	kind, field := string(loosejson.Text(loosejson.Member(object, "kind"))), object
	for _, key := range lastFields[kind] {
		field = loosejson.Member(field, key)
	}
	return field == nil || kind == "Node" && !bytes.Contains(field, []byte(`"type":"Ready"`))
}
