// Command karpenter is real Karpenter on the test cloud, whose URL is in TEST_CLOUD_URL.
//
// It builds its own manager because Karpenter's operator package listens on every interface, and a test stays on loopback.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"github.com/go-logr/zapr"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeoverlay"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/injection"
	"sigs.k8s.io/karpenter/pkg/operator/logging"
	"sigs.k8s.io/karpenter/pkg/operator/options"
)

func main() {
	if err := run(injection.WithOptionsOrDie(ctrl.SetupSignalHandler(), options.Injectables...)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	manager, err := newManager(ctx)
	if err != nil {
		return err
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return err
	}
	api, provider := manager.GetClient(), newProvider(os.Getenv("TEST_CLOUD_URL"))
	recorder := events.NewRecorder(manager.GetEventRecorderFor("karpenter")) //nolint:staticcheck // Karpenter takes the old recorder.
	cluster := state.NewCluster(hurriedClock{}, api, provider)
	for _, controller := range controllers.NewControllers(ctx, manager, hurriedClock{}, api, recorder, provider, provider, cluster,
		nodeoverlay.NewInstanceTypeStore()) {
		if err := controller.Register(ctx, manager); err != nil {
			return err
		}
	}
	return manager.Start(ctx)
}

func newManager(ctx context.Context) (ctrl.Manager, error) {
	logger := zapr.NewLogger(logging.NewLogger(ctx, "controller"))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "karpenter/1.14.1"
	return ctrl.NewManager(config, ctrl.Options{
		Logger:                        logging.IgnoreDebugEvents(logger),
		BaseContext:                   func() context.Context { return context.WithoutCancel(ctx) },
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		LeaderElection:                true,
		LeaderElectionID:              options.FromContext(ctx).LeaderElectionName,
		LeaderElectionNamespace:       "kube-system",
		LeaderElectionReleaseOnCancel: true,
		// Longer than in production, since nothing restarts a Karpenter that loses its Lease while the API server restarts.
		LeaseDuration: new(60 * time.Second),
		RenewDeadline: new(55 * time.Second),
	})
}

// addIndexes gives the cache the fields that Karpenter's controllers select by.
func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		index(ctx, indexer, &corev1.Pod{}, "spec.nodeName", func(p *corev1.Pod) string { return p.Spec.NodeName }),
		index(ctx, indexer, &corev1.Node{}, "spec.providerID", func(n *corev1.Node) string { return n.Spec.ProviderID }),
		index(ctx, indexer, &storagev1.VolumeAttachment{}, "spec.nodeName",
			func(v *storagev1.VolumeAttachment) string { return v.Spec.NodeName }),
		index(ctx, indexer, &karpv1.NodeClaim{}, "status.providerID", func(c *karpv1.NodeClaim) string { return c.Status.ProviderID }),
		indexNodeClass(ctx, indexer, &karpv1.NodeClaim{}, "spec.nodeClassRef",
			func(c *karpv1.NodeClaim) *karpv1.NodeClassReference { return c.Spec.NodeClassRef }),
		indexNodeClass(ctx, indexer, &karpv1.NodePool{}, "spec.template.spec.nodeClassRef",
			func(p *karpv1.NodePool) *karpv1.NodeClassReference { return p.Spec.Template.Spec.NodeClassRef }),
	)
}

func indexNodeClass[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, field string,
	class func(T) *karpv1.NodeClassReference) error {
	return errors.Join(
		index(ctx, indexer, kind, field+".group", func(o T) string { return class(o).Group }),
		index(ctx, indexer, kind, field+".kind", func(o T) string { return class(o).Kind }),
		index(ctx, indexer, kind, field+".name", func(o T) string { return class(o).Name }),
	)
}

func index[T client.Object](ctx context.Context, indexer client.FieldIndexer, kind T, field string, value func(T) string) error {
	return indexer.IndexField(ctx, kind, field, func(o client.Object) []string { return []string{value(o.(T))} })
}

// hurriedClock tells the true time, but cuts short the 15 seconds that Karpenter waits before it checks a consolidation again.
type hurriedClock struct{ clock.RealClock }

func (hurriedClock) After(d time.Duration) <-chan time.Time { return time.After(min(d, 2*time.Second)) }
