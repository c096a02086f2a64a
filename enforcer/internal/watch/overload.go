package watch

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// longBacklog is how long a connection must have more waiting at every read. The burst of one drain takes far less.
	longBacklog = 250 * time.Millisecond
	// recovery is how long an overload lasts after the last sign of it.
	recovery = 2 * time.Second
)

var overloadedSeconds = metric.OverloadedSeconds.NewCounters(metrics.Registry).WithLabelValues()

// overload is shared by the connections of all watches. It needs no stamp from another machine.
type overload struct {
	mutex sync.Mutex
	until time.Time
}

func (o *overload) note(now time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	until := lifecycle.Latest(o.until, now.Add(recovery))
	overloadedSeconds.Add(until.Sub(lifecycle.Latest(o.until, now)).Seconds())
	o.until = until
}

// IsOverloaded reports whether changes have lately arrived faster than they were read. That goes on until the API server cuts
// the watch off, unless other work makes room.
func (w *Watcher) IsOverloaded() bool {
	w.overload.mutex.Lock()
	defer w.overload.mutex.Unlock()
	return time.Now().Before(w.overload.until)
}
