package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const (
	mostReasons   = 20
	longestSample = 60
)

// Why something was skipped.
var (
	errUnreadable = errors.New("text in no format that is read")
	errNoShape    = errors.New("JSON that is no log line or API object that is read")
	errNoTime     = lost("a record with no date and time")
	errCutArchive = lost("the end of a gzip file that is cut off")
	errRelative   = errors.New("kubectl's output for people, whose ages cannot be dated: " +
		"run `kubectl get events -A -o json` and `kubectl get nodes,nodeclaims -o json` instead")
	errOtherProgram = errors.New("lines of a program whose log is not read")
	errOthers       = errors.New("for other reasons")
)

// loss is a reason to skip what was evidence, as opposed to text that never was any.
type loss string

func lost(why string) error { return loss(why) }

func (l loss) Error() string { return string(l) }

func isLoss(why error) bool {
	return errors.As(why, new(loss)) || errors.As(why, new(loosejson.Error))
}

// Skipped counts what could not be used for one reason.
type Skipped struct {
	File, Reason     string
	Count, FirstLine int
	// Sample is how the first one begins, without its values.
	Sample string
	// Lost is true if it was evidence that is cut off, broken, too large or in doubt. A verdict without it proves nothing.
	Lost bool
}

func (s Skipped) String() string {
	text := fmt.Sprintf("skipped %d, first at line %d", s.Count, s.FirstLine)
	if s.Sample != "" {
		text += fmt.Sprintf(" (%q)", s.Sample) // --redact drops what is quoted
	}
	return text + ": " + s.Reason
}

func (f *file) skip(why error, from origin, text []byte) {
	if f.timeFault != nil && (errors.Is(why, errNoTime) || errors.Is(why, errRelative)) {
		why = f.timeFault
	}
	f.count(why, from.line, text).Count++
}

// count returns the count for that reason, and starts it if need be.
func (f *file) count(why error, line int, text []byte) *Skipped {
	find := func(why error) int {
		return slices.IndexFunc(f.skipped, func(s Skipped) bool { return s.Reason == why.Error() })
	}
	i := find(why)
	if i < 0 && len(f.skipped) >= mostReasons && !isLoss(why) {
		why = errOthers
		i = find(why)
	}
	if i < 0 {
		i = len(f.skipped)
		f.skipped = append(f.skipped, Skipped{File: f.name, Reason: why.Error(), FirstLine: line, Sample: sample(text), Lost: isLoss(why)})
	}
	f.skipped[i].FirstLine = min(f.skipped[i].FirstLine, line)
	return &f.skipped[i]
}

func (f *file) nothingUsable() error {
	if len(f.skipped) == 0 {
		return fmt.Errorf("%s: %w: it holds no records", f.name, ErrNothingUsable)
	}
	// A specific reason says more than that the lines were unreadable.
	i := slices.IndexFunc(f.skipped, func(s Skipped) bool { return s.Lost })
	if i < 0 {
		i = slices.IndexFunc(f.skipped, func(s Skipped) bool { return s.Reason != errUnreadable.Error() })
	}
	return fmt.Errorf("%s: %w: %s", f.name, ErrNothingUsable, f.skipped[max(i, 0)])
}

var (
	// A value starts after "=", or after a colon that is not part of a time, or after a word that announces one.
	beforeValue = regexp.MustCompile(`(?i)=|\D:|passw\w*|secret|token|bearer|basic|key|credential|\s--?\w+`)
	word        = regexp.MustCompile(`[^\s"'{}\[\](),:=]+`)
	harmless    = regexp.MustCompile(`^(@?[A-Za-z][a-z]{0,13}([A-Z][a-z]{1,9})?[.!?]?|[A-Z]{1,8}|\d{4}-\d\d-\d\dT?\d{0,2}|\d\d(\.\d+)?Z?|[^A-Za-z0-9]+)$`)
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
