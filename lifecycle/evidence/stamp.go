package evidence

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Why a time was refused.
var (
	errRoundedTime = lost("a time that lost its seconds or more, as when a spreadsheet saves it: " +
		"export the file again, and do not save it from a spreadsheet")
	errDayOrMonth = lost("a date whose day and month could be in either order: write it as 2025-01-31")
	errOddTime    = lost("a time in a form that is not read: write it as 2025-01-31T09:00:00Z")
	errOddZone    = lost("a time whose zone is not known, or has a name that several zones share: set --log-zone")
)

// stamp is a time as it was written. Unless zoned, it is a wall clock's reading, kept as if in UTC.
type stamp struct {
	time.Time
	zoned bool
	// fault is why it cannot be used. A wall clock's reading with errOddZone can be, given the zone.
	fault error
}

func zonedAt(t time.Time) stamp { return stamp{Time: t, zoned: true} }

// within picks between a time and that of its wrapper: the innermost that has a zone.
func (s stamp) within(outer stamp) stamp {
	if s.IsZero() && outer.IsZero() {
		return stamp{fault: cmp.Or(s.fault, outer.fault)}
	}
	if s.IsZero() || !s.zoned && outer.zoned {
		return outer
	}
	return s
}

// instant places a stamp in time, and says so if it had to choose the zone. It is zero for one that is refused.
func (f *file) instant(s stamp) time.Time {
	switch {
	case s.fault != nil && (s.IsZero() || f.Zone == nil):
		f.timeFault = s.fault
		return time.Time{}
	case s.zoned || s.IsZero():
		return s.UTC()
	case f.Zone == nil:
		f.note("%s: times without a zone are taken as UTC; if that is wrong, set --log-zone", f.name)
		return s.Time
	}
	f.note("%s: times without a zone are taken as %s, from --log-zone", f.name, f.Zone)
	return inZone(s.Time, s.Year(), f.Zone)
}

func inZone(wall time.Time, year int, zone *time.Location) time.Time {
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

// parseStamp reads a value that is one time: a date, or seconds to nanoseconds since 1970.
func parseStamp(text []byte) stamp {
	var t time.Time
	if len(text) > 10 && text[10] == 'T' && t.UnmarshalText(text) == nil {
		return zonedAt(t)
	}
	text = bytes.Trim(text, ` '"=`) // the marks with which a spreadsheet keeps a cell as text
	if len(text) > longestStamp || !bytes.ContainsAny(text, "123456789") || age.Match(text) {
		return stamp{}
	}
	if m := number.FindSubmatch(text); m != nil {
		return sinceEpoch(text, len(m[1])+len(m[2]), string(m[3]))
	}
	if s, n := stampAt(text); n > 0 {
		return s.followedBy(text[n:])
	}
	m := clockIn.FindSubmatch(text)
	if m == nil && twoParts.Match(text) || m != nil && twoParts.Match(m[2]) {
		return stamp{fault: errRoundedTime}
	}
	if m == nil {
		return stamp{fault: errOddTime}
	}
	date, err := parseDate(string(m[1]))
	s, n := clockAt(date, m[2])
	if err != nil || n == 0 {
		return stamp{fault: cmp.Or(err, errOddTime)}
	}
	return s.followedBy(m[2][n:])
}

const longestStamp = 80

// followedBy doubts a time without a zone if more is written after it.
func (s stamp) followedBy(rest []byte) stamp {
	if !s.zoned && len(bytes.TrimSpace(rest)) > 0 {
		s.fault = errOddZone
	}
	return s
}

func sinceEpoch(text []byte, digits int, exponent string) stamp {
	const toTheSecond, spreadsheetDigits = 10, 6
	n, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	for n >= 1e11 && n < 1e20 {
		n /= 1000
	}
	switch {
	case err != nil || n < 1e9 || n >= 1e11:
		return stamp{fault: errOddTime}
	// A program leaves out only zeros. A spreadsheet writes E+, and leaves out what does not fit the cell.
	case digits <= spreadsheetDigits, digits < toTheSecond && exponent == "E+":
		return stamp{fault: errRoundedTime}
	}
	return zonedAt(time.UnixMicro(int64(n*1e6 + 0.5)))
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

// lastStamp finds the innermost date and time in a line's prefix.
func lastStamp(text []byte) stamp {
	var found stamp
	for i := 0; i < len(text); i++ {
		if s, n := stampAt(text[i:]); n > 0 {
			found = s.within(found)
			i += n - 1
		}
	}
	return found
}

// stampAt reads the date and time that the text starts with, year first. Its length is 0 if there is none.
func stampAt(text []byte) (s stamp, length int) {
	const dateLength = len("2006-01-02")
	if len(text) <= dateLength || !startsLike(text, "dddd-dd-dd") && !startsLike(text, "dddd/dd/dd") {
		return stamp{}, 0
	}
	date, err := time.Parse(time.DateOnly, strings.ReplaceAll(string(text[:dateLength]), "/", "-"))
	clock := bytes.TrimLeft(text[dateLength+1:], " ")
	s, length = clockAt(date, clock)
	if err != nil || length == 0 {
		return stamp{}, 0
	}
	return s, len(text) - len(clock) + length
}

// clockAt reads the time of day that the text starts with, and what follows it of AM or PM and a zone.
func clockAt(date time.Time, text []byte) (s stamp, length int) {
	switch {
	case startsLike(text, "dd:dd:dd"):
		length = len("15:04:05")
	case startsLike(text, "d:dd:dd"):
		length = len("3:04:05")
	default:
		return stamp{}, 0
	}
	if fraction := text[length:]; startsLike(fraction, ".d") || startsLike(fraction, ",ddd") {
		length = len(text) - len(bytes.TrimLeft(fraction[1:], "0123456789"))
	}
	clock, err := time.Parse(time.TimeOnly, string(text[:length]))
	if err != nil {
		return stamp{}, 0
	}
	hour := clock.Hour()
	if half, n := halfOfDayAt(text[length:]); n > 0 && hour <= 12 {
		hour, length = hour%12+half, length+n
	} else {
		length += n
	}
	wall := time.Date(date.Year(), date.Month(), date.Day(), hour, clock.Minute(), clock.Second(), clock.Nanosecond(), time.UTC)
	s, n := zoneAfter(wall, text[length:])
	return s, length + n
}

// startsLike matches the start of the text against a pattern in which d is any digit.
func startsLike(text []byte, pattern string) bool {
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
