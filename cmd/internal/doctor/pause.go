package doctor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// pauseSwitch is not the chart's, so it outlives an uninstall and is easily forgotten.
const pauseSwitch = "nodeobit-pause"

func (e *exam) checkPause(ctx context.Context) Result {
	if len(e.settings.Actions) == 0 {
		return skipped("No action is on.")
	}
	_, err := e.client.CoreV1().ConfigMaps(e.namespace()).Get(ctx, pauseSwitch, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return passed("Nobody has paused the actions.")
	case err != nil:
		return cannot("read the ConfigMap "+pauseSwitch, err)
	}
	return failed("Every action is paused, because the ConfigMap %s exists.", pauseSwitch).
		fix("To go on, run `kubectl -n %s delete configmap %s`.", e.namespace(), pauseSwitch)
}
