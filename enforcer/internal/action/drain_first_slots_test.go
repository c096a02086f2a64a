package action

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// addOverdue adds the unregistered nodes node-1-0, node-1-1 and so on.
func (w *world) addOverdue(count int) {
	for i := range count {
		changes := w.news(renamed(overdue(), fmt.Sprint("-", i)))
		w.store(changes...)
		w.see(changes...)
	}
}

func TestDrainFirstGivesASlotOnlyToAMarkThatWasWritten(t *testing.T) {
	const fourth = "PATCH nodes/node-1-3"
	othersGoOn := func(status int) func(*testing.T, *world) {
		return func(t *testing.T, w *world) {
			w.status = status
			w.addOverdue(mostDrains + 1)
			w.run(5 * time.Second)
			assert.Contains(t, w.writes, fourth)
		}
	}
	inWorld(t, DrainFirst, map[string]func(*testing.T, *world){
		"three cordons are forbidden": othersGoOn(http.StatusForbidden),
		"three cordons conflict":      othersGoOn(http.StatusConflict),
		"three cordons fail":          othersGoOn(http.StatusInternalServerError),
		"three cordons time out":      othersGoOn(http.StatusGatewayTimeout),
		"three cordons are written, and their answers are lost": func(t *testing.T, w *world) {
			w.status = http.StatusGatewayTimeout
			w.addOverdue(mostDrains + 1)
			for i := range mostDrains + 1 {
				name := fmt.Sprint("node-1-", i)
				w.controller.Reconcile(t.Context(), name)
				if slices.Contains(w.writes, "PATCH nodes/"+name) {
					annotate(kube.DrainFirstAnnotation)(w.objects["nodes/"+name].(*corev1.Node))
				}
			}
			w.run(5 * time.Second)
			assert.NotContains(t, w.writes, fourth)
			assert.Contains(t, w.actions[len(w.actions)-1], "3 other nodes are being drained")
		},
		"a dry run takes no slot": func(t *testing.T, w *world) {
			w.Path.DryRun = true
			w.addOverdue(mostDrains + 1)
			w.run(5 * time.Second)
			assert.NotEmpty(t, w.actions)
			assert.NotContains(t, fmt.Sprint(w.actions), "other nodes")
		},
	})
}
