package format

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

const (
	// Every zone is a whole number of zoneSteps from UTC.
	zoneStep = 15 * time.Minute
	// A shutdown lies this close to what others tell of the node's end.
	shutdownBefore, shutdownAfter = 30 * time.Second, 2 * time.Minute
	mostSamples                   = 1000
)

// wallClock is what a kubelet's own file says of the year and the zone that klog leaves out.
type wallClock struct {
	// near is a full date from around its lines.
	near time.Time
	// zone is that of the last line that showed one. The clocks can change in the middle of a log.
	zone    *time.Location
	samples []zoneSample
}

// zoneSample is the zone that a condition in a line showed.
type zoneSample struct {
	wall time.Time
	zone *time.Location
}

// learn compares a line's time with a full one: its wrapper's, or that of a condition in it. A
// wrapper's time with a zone dates that very line. The year, if it is not 0, is the user's word.
func (c *wallClock) learn(l *kubeletLine, from frame.Origin, year int) {
	if l.at.Zoned {
		return
	}
	if m := heartbeat.FindStringSubmatch(l.condition); m != nil {
		full := stamp.Last([]byte(m[1]))
		c.near = cmp.Or(c.near, full.Time)
		if offset, ok := offsetBetween(l.at, full); ok && len(c.samples) < mostSamples {
			c.samples = append(c.samples, zoneSample{l.at.Time, zoneAt(offset)})
		}
	}
	c.near = cmp.Or(c.near, from.Stamp.Time)
	// A shipper's stamp can be late by just a zone's step, so there only a change of the clocks is believed.
	if offset, ok := offsetBetween(l.at, from.Stamp); ok && (c.zone == nil || offset != c.offset()) {
		if c.zone == nil || from.Program != "" || (offset-c.offset()).Abs() == time.Hour {
			c.zone = zoneAt(offset)
		}
	}
	if c.zone != nil && from.Stamp.Zoned && (year == 0 || year == from.Stamp.Year() || year == from.Stamp.Year()+1) {
		l.at = stamp.At(nearest(l.at.Time, c.zone, from.Stamp.Time))
	}
}

func (c *wallClock) offset() time.Duration {
	_, seconds := c.near.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// offsetBetween finds the zone in which a wall clock shows that instant.
func offsetBetween(wall, full stamp.Stamp) (offset time.Duration, ok bool) {
	if !full.Zoned {
		return 0, false
	}
	ahead := nearest(wall.Time, time.UTC, full.Time).Sub(full.Time)
	offset = ahead.Round(zoneStep)
	return offset, offset.Abs() <= stamp.FarthestZone && (ahead-offset).Abs() < time.Minute
}

// zoneNear returns the zone that the file shows closest to that time, or nil.
func (c *wallClock) zoneNear(wall time.Time) *time.Location {
	if len(c.samples) == 0 {
		return c.zone
	}
	return slices.MinFunc(c.samples, func(a, b zoneSample) int { return cmp.Compare(a.wall.Sub(wall).Abs(), b.wall.Sub(wall).Abs()) }).zone
}

func zoneAt(offset time.Duration) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	seconds := int(offset / time.Second)
	return time.FixedZone(time.Time{}.In(time.FixedZone("", seconds)).Format("-07:00"), seconds)
}

// nearest gives a wall time the year that brings it closest to another time.
func nearest(wall time.Time, zone *time.Location, to time.Time) time.Time {
	best := stamp.InZone(wall, to.Year(), zone)
	for _, year := range []int{to.Year() - 1, to.Year() + 1} {
		if t := stamp.InZone(wall, year, zone); t.Sub(to).Abs() < best.Sub(to).Abs() {
			best = t
		}
	}
	return best
}

// calendar returns how to date this kubelet's lines, and says what that rests on.
func (k *kubelet) calendar(entries []kubeletEntry, latest time.Time) func(stamp.Stamp) time.Time {
	f := k.file
	var shutdown kubeletEntry
	for _, e := range entries {
		if e.what == shutdownBegan && e.at.After(shutdown.at.Time) {
			shutdown = e
		}
	}
	end := f.EndOf(cmp.Or(shutdown.node, k.nodeAt(0)))
	near, yearFrom := k.clock.year(f.File, k.last.at, cmp.Or(end.To, latest))
	zone, zoneFrom := k.zone(shutdown.at, near, end)
	if slices.ContainsFunc(entries, func(e kubeletEntry) bool { return !e.at.Zoned }) {
		year := nearest(cmp.Or(shutdown.at, k.last.at).Time, zone, near).In(zone).Year()
		noteCalendar(f.File, year, yearFrom, zone, zoneFrom)
	}
	return func(s stamp.Stamp) time.Time {
		if s.Zoned {
			return s.UTC()
		}
		if f.Zone != nil {
			return nearest(s.Time, zone, near)
		}
		return nearest(s.Time, cmp.Or(k.clock.zoneNear(s.Time), zone), near)
	}
}

func noteCalendar(f *collect.File, year int, yearFrom string, zone *time.Location, zoneFrom string) {
	f.Note("%s: klog writes no year or zone; took %d %s, and %s %s", f.Name, year, yearFrom, zone, zoneFrom)
}

// year returns a date near the log's last line. The other evidence's time may be zero.
func (c *wallClock) year(f *collect.File, last stamp.Stamp, other time.Time) (near time.Time, from string) {
	const halfYear = 182 * 24 * time.Hour
	switch {
	case f.Year != 0:
		return stamp.InZone(last.Time, f.Year, time.UTC), "from --log-year"
	case !c.near.IsZero():
		return c.near, "from the dates in the file"
	case !other.IsZero():
		return other, "from the other evidence"
	}
	return f.Today.Add(-halfYear), "as the latest that is past (set --log-year if not)"
}

func (k *kubelet) zone(shutdown stamp.Stamp, near time.Time, end collect.Span) (zone *time.Location, from string) {
	switch {
	case k.file.Zone != nil:
		return k.file.Zone, "from --log-zone"
	case k.clock.zoneNear(shutdown.Time) != nil:
		return k.clock.zoneNear(shutdown.Time), "from the dates in the file"
	}
	var fitting []*time.Location
	for offset := -stamp.FarthestZone; offset <= stamp.FarthestZone && !shutdown.IsZero() && !end.To.IsZero(); offset += zoneStep {
		at := nearest(shutdown.Time, zoneAt(offset), near)
		if at.After(end.From.Add(-shutdownBefore)) && at.Before(end.To.Add(shutdownAfter)) {
			fitting = append(fitting, zoneAt(offset))
		}
	}
	if len(fitting) == 1 {
		return fitting[0], "as the only zone that fits the other evidence"
	}
	return time.UTC, "as the usual zone (set --log-zone if not)"
}
