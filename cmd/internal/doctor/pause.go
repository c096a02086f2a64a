package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

func (e *exam) checkPause(ctx context.Context) Result {
	if len(e.settings.Actions) == 0 {
		return skipped("No action is on.")
	}
	_, err := e.client.CoreV1().ConfigMaps(e.namespace()).Get(ctx, kube.PauseSwitch, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return passed("Nobody has paused the actions.")
	case err != nil:
		return cannot("read the ConfigMap "+kube.PauseSwitch, err)
	}
	return failed("Every action is paused, because the ConfigMap %s exists.", kube.PauseSwitch).
		fix("To go on, run `kubectl -n %s delete configmap %s`.", e.namespace(), kube.PauseSwitch)
}
