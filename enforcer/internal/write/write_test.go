package write

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

func newPath(whyNot *string) *Path {
	return &Path{Log: slog.New(slog.DiscardHandler), Writes: metric.EnforcementWrites.NewCounters(prometheus.NewRegistry()),
		WhyNot: func(string) string { return *whyNot }, Report: func(lifecycle.Subject, lifecycle.Action) {}}
}

func writeOf(confirmed func(), request Request) Write {
	return Write{Action: rules.ReleaseNode, Confirm: func(context.Context) (Request, error) {
		confirmed()
		return request, nil
	}}
}

func TestNothingIsSentInADryRunOrAfterAPauseDuringTheReads(t *testing.T) {
	unexpected := func(context.Context) error { return errors.New("sent") }
	var whyNot string
	dry := newPath(&whyNot)
	dry.DryRun = true
	assert.Equal(t, lifecycle.ActionWithheld, dry.Do(t.Context(), writeOf(func() {}, unexpected)))
	assert.Equal(t, lifecycle.ActionWithheld, newPath(&whyNot).Do(t.Context(), writeOf(func() { whyNot = "paused" }, unexpected)))
}

func TestAWriteThatHangsFailsInTimeAndIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, began := newPath(new("")), time.Now()
		result := path.Do(t.Context(), writeOf(func() {}, func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		assert.Equal(t, lifecycle.ActionFailed, result)
		assert.Equal(t, timeLimit, time.Since(began))
		path.Prune(time.Now().Add(2 * memory))
		assert.Empty(t, path.attempts)
		assert.Empty(t, path.reported)
	})
}

type switchAnswer struct {
	corev1client.ConfigMapInterface
	err error
}

func (s *switchAnswer) Get(context.Context, string, metav1.GetOptions) (*corev1.ConfigMap, error) {
	return &corev1.ConfigMap{}, s.err
}

func TestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var behind error
		var open []*rules.Obituary
		lose := func(traceID string) {
			open = []*rules.Obituary{{Disruption: lifecycle.Disruption{TraceID: traceID, Outages: []lifecycle.Outage{{Start: time.Now()}}}}}
			time.Sleep(time.Second)
		}
		answer := &switchAnswer{err: apierrors.NewNotFound(corev1.Resource("configmaps"), kube.PauseSwitch)}
		p := &Pause{ConfigMaps: answer, Current: func() error { return behind }, Obituaries: func() ([]*rules.Obituary, error) { return open, nil }, WhenLost: 2}
		lose("a")
		assert.Contains(t, p.Reason(), "cannot be read", "before the first read")
		require.NoError(t, p.ReadSwitch(t.Context()))
		assert.Empty(t, p.Reason())

		behind = errors.New("behind")
		assert.Contains(t, p.Reason(), "a watch is behind")
		lose("b")
		assert.Contains(t, p.Reason(), "2 or more nodes are lost", "the first counts although its obituary has closed")
		time.Sleep(30 * time.Minute)
		assert.Empty(t, p.byLosses())

		answer.err = errors.New("no answer")
		time.Sleep(switchTrust)
		require.Error(t, p.ReadSwitch(t.Context()))
		assert.Contains(t, p.Reason(), "cannot be read")
		answer.err = nil
		require.NoError(t, p.ReadSwitch(t.Context()))
		assert.Contains(t, p.Reason(), "nodeobit-pause exists")
	})
}
