// Package stamp reads a time in the ways that programs and spreadsheets write one.
package stamp

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

// Why a time was refused.
var (
	errRoundedTime = skip.Lost("a time that lost its seconds or more, as when a spreadsheet saves it: " +
		"export the file again, and do not save it from a spreadsheet")
	errDayOrMonth = skip.Lost("a date whose day and month could be in either order: write it as 2025-01-31")
	errOddTime    = skip.Lost("a time in a form that is not read: write it as 2025-01-31T09:00:00Z")
	errOddZone    = skip.Lost("a time whose zone is not known, or has a name that several zones share: set --log-zone")
)

// Stamp is a time as it was written. Unless Zoned, it is a wall clock's reading, kept as if in UTC.
type Stamp struct {
	time.Time
	Zoned bool
	// Fault is why it cannot be used. A wall clock's reading with errOddZone can be, given the zone.
	Fault error
}

// At is a time whose zone is known.
func At(t time.Time) Stamp { return Stamp{Time: t, Zoned: true} }

// Within picks between a time and that of its wrapper: the innermost that has a zone.
func (s Stamp) Within(outer Stamp) Stamp {
	if s.IsZero() && outer.IsZero() {
		return Stamp{Fault: cmp.Or(s.Fault, outer.Fault)}
	}
	if s.IsZero() || !s.Zoned && outer.Zoned {
		return outer
	}
	return s
}

// InZone is the instant at which the clocks of that zone show the reading, in that year.
func InZone(wall time.Time, year int, zone *time.Location) time.Time {
	return time.Date(year, wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone).UTC()
}

var (
	number = regexp.MustCompile(`^(\d+)(?:[.,](\d+))?(?:([eE]\+?)\d+)?$`)
	// An age is what kubectl prints in place of a time.
	age = regexp.MustCompile(`^(\d+[smhdy])+( |$)`)
	// clockIn parts a value into its date, its time of day and its zone.
	clockIn  = regexp.MustCompile(`^(.*?)[ ,@T]+(\d\d?:\d\d.*)$`)
	twoParts = regexp.MustCompile(`^\d\d?:\d\d([^:\d]|$)`)
)

// Parse reads a value that is one time: a date, or seconds to nanoseconds since 1970.
func Parse(text []byte) Stamp {
	var t time.Time
	if len(text) > 10 && text[10] == 'T' && t.UnmarshalText(text) == nil {
		return At(t)
	}
	text = bytes.Trim(text, ` '"=`) // the marks with which a spreadsheet keeps a cell as text
	if len(text) > Longest || !bytes.ContainsAny(text, "123456789") || age.Match(text) {
		return Stamp{}
	}
	if m := number.FindSubmatch(text); m != nil {
		return sinceEpoch(text, len(m[1])+len(m[2]), string(m[3]))
	}
	if s, n := stampAt(text); n > 0 {
		return s.followedBy(text[n:])
	}
	m := clockIn.FindSubmatch(text)
	if m == nil && twoParts.Match(text) || m != nil && twoParts.Match(m[2]) {
		return Stamp{Fault: errRoundedTime}
	}
	if m == nil {
		return Stamp{Fault: errOddTime}
	}
	date, err := parseDate(string(m[1]))
	s, n := clockAt(date, m[2])
	if err != nil || n == 0 {
		return Stamp{Fault: cmp.Or(err, errOddTime)}
	}
	return s.followedBy(m[2][n:])
}

// Longest is the most bytes that a written time can have.
const Longest = 80

// followedBy doubts a time without a zone if more is written after it.
func (s Stamp) followedBy(rest []byte) Stamp {
	if !s.Zoned && len(bytes.TrimSpace(rest)) > 0 {
		s.Fault = errOddZone
	}
	return s
}

func sinceEpoch(text []byte, digits int, exponent string) Stamp {
	const toTheSecond, spreadsheetDigits = 10, 6
	n, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	for n >= 1e11 && n < 1e20 {
		n /= 1000
	}
	switch {
	case err != nil || n < 1e9 || n >= 1e11:
		return Stamp{Fault: errOddTime}
	// A program leaves out only zeros. A spreadsheet writes E+, and leaves out what does not fit the cell.
	case digits <= spreadsheetDigits, digits < toTheSecond && exponent == "E+":
		return Stamp{Fault: errRoundedTime}
	}
	return At(time.UnixMicro(int64(n*1e6 + 0.5)))
}

var dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Mon, 2 Jan 2006", "Mon Jan 2 2006", "Mon 2006-01-02"}

func parseDate(text string) (time.Time, error) {
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	var found time.Time
	for _, layout := range []string{"1/2/2006", "2/1/2006", "1-2-2006", "2-1-2006"} {
		date, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if !found.IsZero() && !found.Equal(date) {
			return time.Time{}, errDayOrMonth
		}
		found = date
	}
	if found.IsZero() {
		return found, errOddTime
	}
	return found, nil
}

// Last finds the innermost date and time in a line's prefix.
func Last(text []byte) Stamp {
	var found Stamp
	for i := 0; i < len(text); i++ {
		if s, n := stampAt(text[i:]); n > 0 {
			found = s.Within(found)
			i += n - 1
		}
	}
	return found
}

// stampAt reads the date and time that the text starts with, year first. Its length is 0 if there is none.
func stampAt(text []byte) (s Stamp, length int) {
	const dateLength = len("2006-01-02")
	if len(text) <= dateLength || !StartsLike(text, "dddd-dd-dd") && !StartsLike(text, "dddd/dd/dd") {
		return Stamp{}, 0
	}
	if end := bytes.IndexByte(text[:min(len(text), len(time.RFC3339Nano))], 'Z'); end > 0 { // nearly every time
		var t time.Time
		if t.UnmarshalText(text[:end+1]) == nil {
			return At(t), end + 1
		}
	}
	date, err := time.Parse(time.DateOnly, strings.ReplaceAll(string(text[:dateLength]), "/", "-"))
	clock := bytes.TrimLeft(text[dateLength+1:], " ")
	s, length = clockAt(date, clock)
	if err != nil || length == 0 {
		return Stamp{}, 0
	}
	return s, len(text) - len(clock) + length
}

// clockAt reads the time of day that the text starts with, and what follows it of AM or PM and a zone.
func clockAt(date time.Time, text []byte) (s Stamp, length int) {
	switch {
	case StartsLike(text, "dd:dd:dd"):
		length = len("15:04:05")
	case StartsLike(text, "d:dd:dd"):
		length = len("3:04:05")
	default:
		return Stamp{}, 0
	}
	if fraction := text[length:]; StartsLike(fraction, ".d") || StartsLike(fraction, ",ddd") {
		length = len(text) - len(bytes.TrimLeft(fraction[1:], "0123456789"))
	}
	clock, err := time.Parse(time.TimeOnly, string(text[:length]))
	if err != nil {
		return Stamp{}, 0
	}
	hour := clock.Hour()
	half, written := halfOfDayAt(text[length:])
	if written > 0 && hour <= 12 {
		hour = hour%12 + half
	}
	length += written
	wall := time.Date(date.Year(), date.Month(), date.Day(), hour, clock.Minute(), clock.Second(), clock.Nanosecond(), time.UTC)
	s, n := zoneAfter(wall, text[length:])
	return s, length + n
}

// StartsLike matches the start of the text against a pattern in which d is any digit.
func StartsLike(text []byte, pattern string) bool {
	if len(text) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		if pattern[i] == 'd' && text[i]-'0' > 9 || pattern[i] != 'd' && text[i] != pattern[i] {
			return false
		}
	}
	return true
}

// IsAlone reports whether a line is a time and nothing else.
func IsAlone(line []byte) bool {
	if len(line) > Longest {
		return false
	}
	_, length := stampAt(line)
	rest := line[length:]
	if length > 0 { // an offset can be followed by its zone's name
		rest = rest[len(zoneName.Find(rest)):]
	}
	return len(bytes.Trim(rest, "0123456789-:.+ TZUC")) == 0 && (length > 0 || StartsLike(line, "dddd-dd-dd"))
}
