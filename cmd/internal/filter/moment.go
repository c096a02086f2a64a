package filter

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A time without a zone is UTC, as every report prints it.
var (
	timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}
	days        = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
)

// moment is a flag that takes a time, or how long ago.
type moment struct {
	text string
	at   time.Time
	ago  time.Duration
}

func (s *moment) String() string { return s.text }
func (s *moment) Type() string   { return "time" }

func (s *moment) Set(text string) error {
	stamp := strings.Replace(strings.TrimSuffix(text, " UTC"), " ", "T", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, stamp); err == nil {
			*s = moment{text: text, at: at}
			return nil
		}
	}
	wholeDays, rest := 0, text
	if m := days.FindStringSubmatch(text); m != nil {
		wholeDays, _ = strconv.Atoi(m[1]) // four digits always convert
		rest = "0s" + m[2]
	}
	ago, err := time.ParseDuration(rest)
	ago += time.Duration(wholeDays) * 24 * time.Hour
	if err != nil || ago <= 0 {
		return fmt.Errorf("%q is neither a duration such as 90m or 7d nor a time such as 2025-01-31T09:00:00Z", text)
	}
	*s = moment{text: text, ago: ago}
	return nil
}

func (s *moment) from(now time.Time) time.Time {
	if s.ago > 0 {
		return now.Add(-s.ago)
	}
	return s.at
}
