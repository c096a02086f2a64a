package doctor

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSilences(t *testing.T) {
	const reached = "# TYPE nodeobit_alertmanager_requests_total counter\nnodeobit_alertmanager_requests_total{result=\"ok\"} 1\n"
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		metrics string
		want    Status
	}{
		"it answers":                      {answering(http.StatusOK, "[]"), "", OK},
		"it is another kind of server":    {answering(http.StatusOK, "{}"), "", Failed},
		"nodeobit has no credentials":     {answering(http.StatusUnauthorized, ""), "", Failed},
		"it worked once, and is away now": {firewalled, reached, Unknown},
	} {
		e := examOf(t, behindProxy(c.answer))
		e.settings.AlertmanagerURL, e.leader = "http://server/api/v2/", leaderWith(t, c.metrics)
		e.alertmanager = func() ([]alert, error) { return e.readAlerts(t.Context()) }
		assert.Equal(t, c.want, e.checkSilences(t.Context()).Status, name)
	}
}
