package skip

import (
	"bytes"
	"regexp"
	"strings"
)

const longestSample = 60

var (
	// A value starts after "=", or after a colon that is not part of a time, or after a word that announces one.
	beforeValue = regexp.MustCompile(`(?i)=|\D:|passw\w*|secret|token|bearer|basic|key|credential|\s--?\w+`)
	word        = regexp.MustCompile(`[^\s"'{}\[\](),:=]+`)
	harmless    = regexp.MustCompile(`^(@?[A-Za-z][a-z]{0,13}([A-Z][a-z]{1,9})?[.!?]?|[A-Z]{1,8}|` +
		`\d{4}-\d\d-\d\dT?\d{0,2}|\d\d(\.\d+)?Z?|[^A-Za-z0-9]+)$`)
)

// sample shows enough of a line to recognize it, and nothing that could be a secret: it stops
// where a value could begin, and keeps only plain words and times.
func sample(text []byte) string {
	text = bytes.TrimSpace(text)
	shown := strings.Join(strings.Fields(string(text[:min(len(text), longestSample)])), " ")
	cut := len(text) > longestSample
	if at := beforeValue.FindStringIndex(shown); at != nil {
		shown, cut = shown[:at[1]], true
	}
	shown = word.ReplaceAllStringFunc(strings.ToValidUTF8(shown, "?"), func(w string) string {
		if harmless.MatchString(w) {
			return w
		}
		return "…"
	})
	if cut && !strings.HasSuffix(shown, "…") {
		shown += "…"
	}
	return shown
}
