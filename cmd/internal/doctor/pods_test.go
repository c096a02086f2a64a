package doctor

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPods(t *testing.T) {
	waiting := func(reason string) corev1.PodStatus {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		return corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Image: "localhost/nodeobit", State: state}}}
	}
	unscheduled := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/3 nodes are available."}
	for want, status := range map[string]corev1.PodStatus{
		"The pod a cannot pull the image localhost/nodeobit.":     waiting("ImagePullBackOff"),
		"The pod a starts and then stops, again and again.":       waiting("CrashLoopBackOff"),
		"The pod a has not started (CreateContainerConfigError).": waiting("CreateContainerConfigError"),
		"The pod a fits on no node: 0/3 nodes are available.":     {Conditions: []corev1.PodCondition{unscheduled}},
		"The pod a is not ready.":                                 {Phase: corev1.PodRunning},
		"The Deployment wants 1 pod, and has 0.":                  {Phase: corev1.PodFailed},
	} {
		e := examOf(t, http.NotFound)
		e.deployment.Spec.Replicas = new(int32(1))
		e.pods = func() ([]corev1.Pod, error) {
			return []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: status}}, nil
		}
		result := e.checkPods(t.Context())
		assert.Equal(t, Result{Status: Failed, Message: want, Fix: result.Fix}, result)
		assert.NotEmpty(t, result.Fix, want)
	}
}
