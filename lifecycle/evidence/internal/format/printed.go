package format

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// maxDescription bounds what is kept of one object until its end.
const maxDescription = 8 << 20

var (
	errLongDescription  = skip.Lost("a description of more than 8 MiB or 100,000 lines")
	errOtherDescription = errors.New("a description of no Node, NodeClaim or pod, of which only the Events are read")
	errPartDescription  = errors.New("a description that lacks a node's conditions or taints, or a pod's owner: only its Events are read")

	nameLine = regexp.MustCompile(`^Name:\s+\S+$`)
	keyLine  = regexp.MustCompile(`^([A-Z][\w ./-]{0,48}):(?:\s+(.*))?$`)
	elision  = regexp.MustCompile(`^(?:\.{2,}|…|[\[<(].{0,30}[\]>)])$`)
	// rowsHeader is for a header whose columns have lost their spacing.
	rowsHeader = regexp.MustCompile(`(?i)^(?:(?:namespace\s+)?last seen\s+type\s+reason\s|type\s+reason\s+age\s+from\s)`)
	listHeader = regexp.MustCompile(`^(?:NAMESPACE\s+)?NAME\s.*\sAGE\b`)
)

// printed reads what kubectl prints for people: `describe`, and tables of Events with ages.
type printed struct {
	*collect.File
	// open is the description that is being read, until its Events begin.
	open *description
	// about is the object of the rows of `describe` that follow, and node is its node if it is a pod.
	about corev1.ObjectReference
	node  string
	// paste takes those rows. Once it has some, another line "Events:" begins those of an object with no name.
	paste   *collect.Paste
	hasRows bool
	// listed has the rows that name their object.
	listed *collect.Paste
}

func newPrinted(file *collect.File) frame.Format {
	f := &printed{File: file}
	return frame.Format{Printed: f.readLine, Text: f.readWrapped, End: f.close}
}

func (f *printed) readLine(raw []byte, from frame.Origin) bool {
	opening := openingOf(raw)
	if f.open == nil && !bytes.HasSuffix(opening, []byte("Name")) && !bytes.HasSuffix(opening, []byte("Events")) && !mayBeRow(opening) {
		return false
	}
	text := strings.Trim(string(raw), borders)
	l := describedLine{indent: len(raw) - len(bytes.TrimLeft(raw, borders)), text: text}
	if m := keyLine.FindStringSubmatch(text); m != nil {
		l.key, l.value = m[1], m[2]
	}
	if f.open != nil && f.open.take(l) {
		return true
	}
	f.close()
	switch {
	case nameLine.MatchString(text):
		f.open = &description{line: from.Line, lines: []describedLine{l}}
		return true
	case l.key == "Events" && (l.value == "" || l.value == "<none>"):
		if f.hasRows {
			f.about, f.node, f.paste = corev1.ObjectReference{}, "", nil
		}
		return true
	}
	err := f.readRow(text, from)
	if err != nil && !errors.Is(err, frame.ErrOtherFormat) {
		f.Skip(err, from.Line, raw)
	}
	return !errors.Is(err, frame.ErrOtherFormat)
}

// readWrapped reads a row that was inside a wrapper, and says what is wrong with kubectl's other tables.
func (f *printed) readWrapped(line []byte, from frame.Origin) error {
	const longestHeader = 256
	head := bytes.TrimLeft(line[:min(len(line), longestHeader)], borders)
	switch {
	case from.Program != "":
		return frame.ErrOtherFormat
	case rowsHeader.Match(head):
		return nil
	case listHeader.Match(head):
		return skip.ErrForPeople
	case !mayBeRow(line) || len(line) > maxDescription:
		return frame.ErrOtherFormat
	}
	return f.readRow(strings.Trim(string(line), borders), from)
}

func (f *printed) readRow(text string, from frame.Origin) error {
	if finalizedRow.MatchString(text) {
		return nil
	}
	if row, ok := parseListedRow(text); ok {
		if f.listed == nil {
			f.listed = f.NewPaste()
		}
		noteSourceless(f.File, row.Event)
		return row.addTo(f.listed, f.File, from.Line)
	}
	row, ok := parseDescribedRow(text)
	if !ok {
		return frame.ErrOtherFormat
	}
	if f.paste == nil {
		f.paste = f.NewPaste()
	}
	f.hasRows = true
	row.InvolvedObject = f.about
	row.InvolvedObject.Name = cmp.Or(f.about.Name, collect.Unnamed)
	row.InvolvedObject.Kind = cmp.Or(f.about.Kind, kindOfRow(row.Event))
	if f.node != "" {
		row.Related = &corev1.ObjectReference{Kind: "Node", Name: f.node}
	}
	return row.addTo(f.paste, f.File, from.Line)
}

// close reads the open description. Its Events follow.
func (f *printed) close() {
	d := f.open
	if d == nil {
		return
	}
	f.open, f.hasRows = nil, false
	f.about, f.node, f.paste = d.subject(), "", f.NewPaste()
	var err error
	switch {
	case d.size > maxDescription:
		err = errLongDescription
	case len(d.lines) == 1:
		err = skip.ErrUnreadable
	case f.NeedsWholeObjects():
		err = skip.ErrForPeople
	case kube.QualifiedKind(f.about.Kind, f.about.APIVersion) == "Node":
		err = f.describeNode(d)
	case kube.QualifiedKind(f.about.Kind, f.about.APIVersion) == "NodeClaim":
		err = f.describeClaim(d)
	case f.about.Kind == "Pod":
		err = f.describePod(d)
	default:
		err = errOtherDescription
	}
	if err != nil {
		f.Skip(err, d.line, nil)
	}
}

// timeOf is zero for "<unset>", and for the year 1 that kubectl prints in place of no time.
func (f *printed) timeOf(text string) metav1.Time {
	if strings.Contains(text, " 0001 ") {
		return metav1.Time{}
	}
	return metav1.NewTime(f.Instant(stamp.Parse([]byte(text))))
}
