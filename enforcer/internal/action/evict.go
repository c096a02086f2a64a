package action

import (
	"context"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// confirmEviction uses the eviction API, so that the pod's budget and surge both have their say.
func (e Env) confirmEviction(ctx context.Context, seen lifecycle.Pod) (write.Request, error) {
	pod, err := e.pod(ctx, seen.Namespace, seen.Name, types.UID(seen.UID))
	if pod == nil {
		return nil, err
	}
	if kube.ProfileOf(pod, time.Now()).DoNotDisrupt {
		return nil, write.Refusal("it has " + disruptor.DoNotDisrupt)
	}
	return func(ctx context.Context) error {
		err := e.Client.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		})
		switch {
		case !apierrors.IsTooManyRequests(err):
		case strings.Contains(err.Error(), kube.SurgeAction+".nodeobit.dev"):
			return write.Refusal("surge holds it until its replacement is ready")
		default:
			return write.Refusal("a PodDisruptionBudget does not allow it")
		}
		return err
	}, nil
}
