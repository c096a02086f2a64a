// Package wait polls for conditions, with limits that suffice on a busy machine.
package wait

import (
	"testing"
	"time"
)

// Limit is how long a condition may take. A passing test never waits it out.
const Limit = 3 * time.Minute

const interval = 250 * time.Millisecond

// Until fails the test unless done returns true within Limit. It reads as "waiting for <what>".
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	Within(t, Limit, what, done)
}

// Within is Until with a limit of its own.
func Within(t testing.TB, limit time.Duration, what string, done func() bool) {
	t.Helper()
	start := time.Now()
	for !done() {
		if time.Since(start) > limit {
			t.Fatalf("gave up after %s waiting for %s", limit, what)
		}
		time.Sleep(interval)
	}
	if took := time.Since(start); took > time.Second {
		t.Logf("%s waited %s for %s", time.Now().Format(time.TimeOnly), took.Round(time.Second/10), what)
	}
}

// Never fails the test if happened returns true at any poll during the period.
func Never(t testing.TB, period time.Duration, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); time.Since(start) < period; time.Sleep(interval) {
		if happened() {
			t.Fatalf("did not expect %s", what)
		}
	}
}
