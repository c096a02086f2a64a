package enforcer

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Watch passes every change that the model reads to deliver, from several goroutines, until the
// context ends. It writes nothing. Deliver must not keep a pod, or its lists and maps.
func Watch(ctx context.Context, config *rest.Config, log *slog.Logger, deliver func(kube.Change)) error {
	watcher, err := checkedWatcher(ctx, config, log)
	if err == nil {
		watcher.Run(ctx, deliver, func(string, time.Time, time.Time) {})
	}
	return err
}

func checkedWatcher(ctx context.Context, config *rest.Config, log *slog.Logger) (*watch.Watcher, error) {
	watcher, err := watch.New(config, log)
	if err != nil {
		return nil, err
	}
	return watcher, watcher.Check(ctx)
}
