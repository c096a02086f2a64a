package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

var noticed = time.Date(2025, 3, 13, 16, 20, 7, 0, time.UTC)

func noticeRow(written string) string {
	return "Last Seen,kind,name,reason,message\n" + csvQuote(written) +
		",Node,n,TerminatingOnInterruption,Interruption triggered termination\n"
}

func TestATimeIsReadAsItIsWritten(t *testing.T) {
	yearFirst := []string{
		"2025-03-13 16:20:07", "2025-03-13 18:20:07 UTC+02:00", "2025-03-13 18:20:07 UTC+2", "2025-03-13 11:20:07 GMT-0500",
		"2025-03-13 21:50:07 (UTC+05:30)", "2025-03-13 18:20:07+02", "2025-03-13 13:20:07 −03:00", "2025-03-13 17:20:07 +0100 CET",
		"2025-03-13 17:20:07 CET", "2025-03-13 09:20:07 PDT", "2025-03-13 16:20:07 GMT", "2025-03-13 04:20:07 PM",
		"2025/03/13 4:20:07 p.m.",
		"2025-03-13 4:20:07\u202fPM UTC", "2025-03-13 12:20:07 PM EDT", "2025-03-14 12:20:07 AM UTC+08:00", "2025-03-13T16:20:07,000Z",
	}
	for _, written := range yearFirst {
		for _, between := range []string{"\t", "\n"} {
			line := written + between + `{"logger":"controller","message":"tainted node",` + node + "}\n"
			assert.Equal(t, noticed, newAudit().of(t, line).obituaries[0].Start, line)
		}
	}
	for _, written := range append(yearFirst, "3/13/2025 4:20:07 PM", "13/03/2025 16:20:07", "13.03.2025 17:20:07 CET",
		"Mar 13, 2025 @ 16:20:07.000", "Thu, 13 Mar 2025 16:20:07 GMT", "1741882807", "1741882807000", "1.741882807e+09",
		"1.741882807E+12") {
		assert.Equal(t, noticed, newAudit().of(t, noticeRow(written)).obituaries[0].Start, written)
	}
}

func TestATimeThatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	for written, cause := range map[string]string{
		"1.74171E+12": "spreadsheet", "1,74171E+12": "spreadsheet", "1.7418828E+09": "spreadsheet", "2025-03-13 16:20": "spreadsheet",
		"3/13/2025 16:20": "spreadsheet", "20:07.0": "spreadsheet", "03/11/2025 16:20:07": "either order",
		"45729.68":                "form that is not read",
		"2025-03-13 21:50:07 IST": "--log-zone", "2025-03-13 17:20:07 Europe/Berlin": "--log-zone",
		"2025-03-13 16:20:07 UTC+25": "--log-zone",
	} {
		skipped, err := newAudit().Read("file", strings.NewReader(noticeRow(written)))
		require.ErrorIs(t, err, evidence.ErrNothingUsable, written)
		require.ErrorContains(t, err, cause, written)
		assert.True(t, skipped[0].Lost, written)
	}
	a := newAudit()
	a.Zone = time.FixedZone("India", 330*60)
	assert.Equal(t, noticed, a.of(t, noticeRow("2025-03-13 21:50:07 IST")).obituaries[0].Start)
}

func TestTimesInObjectsAsOtherToolsWriteThem(t *testing.T) {
	recorded := sample(t, "watch-power-loss/watch.jsonl.gz")
	respelt := func(with func(string) string) string { return timeInLine.ReplaceAllStringFunc(recorded, with) }
	python := respelt(func(s string) string { return timeIn(s).Format("2006-01-02 15:04:05.999999-07:00") })
	assert.Equal(t, newAudit().of(t, recorded).stories(), newAudit().of(t, python).stories())

	_, err := newAudit().Read("file", strings.NewReader(`{"kind":"Node","metadata":{"name":"n","deletionTimestamp":"3/11/25"}}`))
	assert.ErrorContains(t, err, "a time in a form that is not read")
}

func TestEachLineOfAJournalHasItsOwnOffset(t *testing.T) {
	journal := func(second, hours int, body string) string {
		return at(second).In(time.FixedZone("", hours*3600)).Format("2006-01-02T15:04:05-0700") +
			" n kubelet[1]: " + klog(second+hours*3600, body)
	}
	lines := []string{journal(-1800, 2, `"SyncLoop ADD" pods=["shop/a"]`), journal(620, 1, `"Shutdown manager processing shutdown event"`)}
	for _, log := range []string{lines[0] + lines[1], lines[1] + lines[0]} {
		a := newAudit()
		a.Zone = time.UTC // which is only for times that have none
		assert.Equal(t, at(620), a.of(t, log).obituaries[0].Outages[0].Shutdown.Truncate(time.Second))
	}
}

func TestEveryNoteIsKept(t *testing.T) {
	var files []string
	for range 150 {
		files = append(files, noticeRow("2025-03-13 16:20:07"))
	}
	notes := newAudit().of(t, files...).notes
	require.Len(t, notes, len(files))
	assert.Contains(t, notes[149], fmt.Sprint("file", 149))
}
