package stamp

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// FarthestZone is how far from UTC a zone can be.
const FarthestZone = 14 * time.Hour

var (
	halfOfDay = regexp.MustCompile(`^[ \x{202f}]?(?i:([ap])(?:m|\.m\.))(?:[^\w.-]|$)`)
	// After UTC or GMT an offset can be as short as +2.
	offset   = regexp.MustCompile(`^( ?\(?(?:UTC|GMT) ?| ?)([-+−])(\d\d?)(?::?(\d\d))?(\)|\b)`)
	zoneName = regexp.MustCompile(`^ ?\(?([A-Z]{1,4})(?:\)|\b)`)

	// zoneHours has the abbreviations that stand for one offset in the tz database, and sharedNames some that do not.
	zoneHours = map[string]float64{
		"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2,
		"WAT": 1, "CAT": 2, "EAT": 3, "IDT": 3, "PKT": 5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9,
		"ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "NST": -3.5, "NDT": -2.5, "ADT": -3, "BRT": -3,
		"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "AKDT": -8, "AKST": -9, "HST": -10,
	}
	sharedNames = []string{"AST", "CDT", "CST", "GST", "IST", "PST", "ET", "CT", "MT", "PT"}
)

// halfOfDayAt reads AM as 0 hours and PM as 12.
func halfOfDayAt(text []byte) (hours, length int) {
	if !bytes.ContainsAny(text[:min(len(text), 6)], "mM") {
		return 0, 0
	}
	m := halfOfDay.FindSubmatchIndex(text)
	if m == nil {
		return 0, 0
	}
	length = m[3] + len("m")
	if text[m[3]] == '.' {
		length = m[3] + len(".m.")
	}
	if text[m[2]]|' ' == 'p' {
		return 12, length
	}
	return 0, length
}

// zoneAfter reads the zone that follows a wall clock's reading, if one does.
func zoneAfter(wall time.Time, text []byte) (s Stamp, length int) {
	if len(text) > 0 && text[0] == 'Z' { // nearly every time
		return At(wall), 1
	}
	text = text[:min(len(text), len(" (UTC −07:00) "))]
	if m := offset.FindSubmatch(text); m != nil && (len(m[1]) > 1 || len(m[3]) == 2) {
		hours, _ := strconv.Atoi(string(m[3]))
		minutes, _ := strconv.Atoi(string(m[4])) // 0 if there are none
		ahead := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
		if ahead > FarthestZone || minutes >= 60 {
			return Stamp{Time: wall, Fault: errOddZone}, len(m[0])
		}
		if m[2][0] != '+' {
			ahead = -ahead
		}
		return At(wall.Add(-ahead)), len(m[0])
	}
	m := zoneName.FindSubmatch(text)
	if m == nil {
		return Stamp{Time: wall}, 0
	}
	hours, known := zoneHours[string(m[1])]
	rest := text[len(m[0]):]
	switch {
	case known && (StartsLike(rest, "+d") || StartsLike(rest, "-d")), slices.Contains(sharedNames, string(m[1])):
		return Stamp{Time: wall, Fault: errOddZone}, len(m[0])
	case known:
		return At(wall.Add(-time.Duration(hours * float64(time.Hour)))), len(m[0])
	}
	return Stamp{Time: wall}, 0
}
