package format

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
)

// The rows of Events that kubectl prints. A paste can have lost the header, and gained a terminal's or a Markdown table's borders.
const (
	agePattern = `(?:\d{1,5}[smhdy]){1,2}|<unknown>|<invalid>`
	interval   = `(` + agePattern + `)(?:\s+\(x\d+ over (` + agePattern + `)\))?`
	gap        = `[\s|│┃]+`
	eventType  = `(?i:Normal|Warning)`
	borders    = " \t\r\n>|│┃"
)

var (
	// listedRow is `kubectl get events` and `kubectl events`: [namespace] age type reason kind/name message.
	listedRow = regexp.MustCompile(`^(?:([a-z0-9-]+)` + gap + `)??` + interval + gap + eventType + gap + `(\w+)` + gap +
		`([\w.]+)/([^\s|]+)(?:` + gap + `(.*))?$`)
	// finalizedRow is Karpenter's, which never names its object. Nothing is wrong with it, and nothing is missed.
	finalizedRow = regexp.MustCompile(eventType + gap + `Finalized` + gap + `(?i:node|nodeclaim)/?` + gap)
	// wideEnd is what -o wide adds after the message: the first age, the count and the Event's name.
	wideEnd = regexp.MustCompile(`\s+(` + agePattern + `)\s+\d+\s+\S+\.[0-9a-f]+$`)
	// describedRow is `kubectl describe`: type reason age source message.
	describedRow = regexp.MustCompile(`^` + eventType + gap + `(\w+)` + gap + interval + `(?:` + gap + `(.*))?$`)
	rowSource    = regexp.MustCompile(`^([a-z][\w./-]*)(?:, (\S+))?(?:` + gap + `|$)`)
	fieldPath    = regexp.MustCompile(`^spec\.\w+\{[^}]*\}:?\s+`)
	ageCell      = regexp.MustCompile(`^` + interval + `$`)
	agePart      = regexp.MustCompile(`(\d+)(\w)`)

	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// agedRow is an Event with the ages of its first and its latest occurrence, as they are written.
type agedRow struct {
	*corev1.Event
	first, last string
}

// openingOf is what a line has before its first colon. In a log that is the start of a time, so little is left to search.
func openingOf(line []byte) []byte {
	const farthest = 160
	opening, _, _ := bytes.Cut(line[:min(len(line), farthest)], []byte(":"))
	return opening
}

// mayBeRow spares the patterns nearly every line of a log.
func mayBeRow(line []byte) bool {
	opening := openingOf(line)
	return bytes.Contains(opening, []byte("ormal")) || bytes.Contains(opening, []byte("arning")) ||
		bytes.Contains(opening, []byte("ORMAL")) || bytes.Contains(opening, []byte("ARNING"))
}

// objectOfKind takes a kind as kubectl writes it, such as node or nodeclaim.karpenter.sh.
func objectOfKind(written string) corev1.ObjectReference {
	kind, group, _ := strings.Cut(written, ".")
	about := corev1.ObjectReference{Kind: apijson.SpellKind(kind)}
	if group != "" {
		about.APIVersion = group + "/"
	}
	return about
}

func parseListedRow(line string) (agedRow, bool) {
	m := listedRow.FindStringSubmatch(line)
	if m == nil {
		return agedRow{}, false
	}
	about := objectOfKind(m[5])
	about.Namespace, about.Name = m[1], m[6]
	row := agedRow{&corev1.Event{InvolvedObject: about, Reason: m[4], Message: m[7]}, m[3], m[2]}
	if wide := wideEnd.FindStringSubmatch(row.Message); wide != nil {
		row.first = wide[1]
		row.setSourceAndMessage(fieldPath.ReplaceAllString(strings.TrimSuffix(row.Message, wide[0]), ""))
	}
	return row, true
}

// parseDescribedRow leaves the Event's object to the caller.
func parseDescribedRow(line string) (agedRow, bool) {
	m := describedRow.FindStringSubmatch(line)
	if m == nil {
		return agedRow{}, false
	}
	row := agedRow{&corev1.Event{Reason: m[1]}, m[3], m[2]}
	row.setSourceAndMessage(m[4])
	return row, true
}

func (r *agedRow) setSourceAndMessage(text string) {
	if m := rowSource.FindStringSubmatch(text); m != nil {
		r.Source, text = corev1.EventSource{Component: m[1], Host: m[2]}, text[len(m[0]):]
	}
	r.Message = fieldPath.ReplaceAllString(text, "")
}

// parseAge reads "<invalid>" as now: kubectl prints it for a time that is ahead of its own clock.
func parseAge(text string) (age time.Duration, known bool) {
	const mostYears = 100
	for _, m := range agePart.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(m[1]) // five digits always convert
		unit := ageUnits[m[2]]
		if unit == ageUnits["y"] {
			count = min(count, mostYears)
		}
		age += min(time.Duration(count)*unit, mostYears*ageUnits["y"])
	}
	return age, text != "" && text != "<unknown>"
}

// addTo counts an Event with no age as a loss only if it tells of a machine: the scheduler's had none for years.
func (r *agedRow) addTo(paste *collect.Paste, f *collect.File, line int) error {
	last, known := parseAge(r.last)
	first, _ := parseAge(r.first)
	switch {
	case f.NeedsWholeObjects():
		return skip.ErrForPeople
	case !known && r.InvolvedObject.Kind != "Pod" && f.Understands(r.Event):
		return skip.ErrNoTime
	case !known:
		return errNoAge
	}
	return paste.Add(r.Event, first, last, line)
}

var errNoAge = errors.New("an Event whose age is unknown")

// kindOfRow tells from the Event alone what a row of `describe` is about.
func kindOfRow(e *corev1.Event) string {
	isTransition := strings.HasPrefix(e.Message, "Status condition transitioned")
	switch {
	case slices.Contains([]string{"Evicted", "Disrupted", "Killing", "NodeShutdown"}, e.Reason):
		return "Pod"
	case isTransition && !strings.Contains(e.Message, "Reason: Kubelet") && !strings.Contains(e.Message, "Reason: NodeStatus"):
		return "NodeClaim"
	}
	return "Node"
}
