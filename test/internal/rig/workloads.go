package rig

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// App describes the pods of a Deployment or DaemonSet, which are labelled app=<Name>. Only the name is required.
type App struct {
	Name string
	// Replicas defaults to 1, CPU to "100m" of a node's 4, and Grace to 30 seconds.
	Replicas int32
	CPU      string
	Grace    time.Duration
	// StopTime is how long the containers take to stop.
	StopTime time.Duration
	// StartTime, if set, gives them a readiness probe that passes after that long.
	StartTime time.Duration
	Fault     kubelet.Fault
	// On is where the pods start. They can move when that node goes.
	On *Node
	// TolerateAll tolerates every taint, so that Karpenter's drain leaves the pods.
	TolerateAll  bool
	DoNotDisrupt bool
	// Edit makes any other change.
	Edit func(*corev1.PodTemplateSpec)
}

// Deploy creates a Deployment in Namespace, and waits for its pods to be Ready unless they have a fault.
func (c *Cluster) Deploy(app App) *appsv1.Deployment {
	c.t.Helper()
	deployment := app.Deployment()
	c.Create(deployment)
	if app.Fault == "" {
		c.WaitReadyPods(app.Name, int(*deployment.Spec.Replicas))
	}
	return deployment
}

// DaemonSet creates a DaemonSet in kube-system that tolerates every taint. It does not wait.
func (c *Cluster) DaemonSet(app App) *appsv1.DaemonSet {
	c.t.Helper()
	app.TolerateAll = true
	daemonSet := &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: app.Name},
		Spec:       appsv1.DaemonSetSpec{Selector: appSelector(app.Name), Template: app.template()},
	}
	c.Create(daemonSet)
	return daemonSet
}

// BlockEviction creates a PodDisruptionBudget that lets none of the app's pods go. Delete it to let them.
func (c *Cluster) BlockEviction(app string) *policyv1.PodDisruptionBudget {
	c.t.Helper()
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: appSelector(app), MaxUnavailable: new(intstr.FromInt32(0))},
	}
	c.Create(budget)
	wait.Until(c.t, "the budget of "+app+" to count its pods", func() bool { return c.Get(budget) && budget.Status.ObservedGeneration > 0 })
	return budget
}

// Pods returns the app's pods.
func (c *Cluster) Pods(app string) []corev1.Pod {
	c.t.Helper()
	var pods corev1.PodList
	c.List(&pods, client.MatchingLabels{"app": app})
	return pods.Items
}

// WaitReadyPods waits until at least that many of the app's pods are Ready and not being deleted.
func (c *Cluster) WaitReadyPods(app string, count int) {
	c.t.Helper()
	wait.Until(c.t, "the pods of "+app, func() bool {
		return len(slices.DeleteFunc(c.Pods(app), func(pod corev1.Pod) bool { return !isServing(pod) })) >= count
	})
}

// Deployment returns the app as a Deployment, for a test that creates it without waiting.
func (app App) Deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: app.Name},
		Spec: appsv1.DeploymentSpec{Replicas: new(cmp.Or(app.Replicas, 1)), Selector: appSelector(app.Name),
			Template: app.template()},
	}
}

func (app App) template() corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{"app": app.Name},
			Annotations: map[string]string{kubelet.StopTimeAnnotation: app.StopTime.String(), kubelet.FaultAnnotation: string(app.Fault)},
		},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(cmp.Or(app.Grace, 30*time.Second).Seconds())),
			Containers: []corev1.Container{{
				Name: app.Name, Image: "example.test/app:1",
				Resources: corev1.ResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cmp.Or(app.CPU, "100m"))},
				},
			}},
		},
	}
	if app.On != nil {
		template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100,
				Preference: byName(corev1.NodeSelectorOpIn, app.On.Name)}},
		}}
	}
	if app.StartTime > 0 {
		template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
			ProbeHandler:        corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}},
			InitialDelaySeconds: int32(app.StartTime.Seconds()),
		}
	}
	if app.TolerateAll {
		template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if app.DoNotDisrupt {
		template.Annotations[doNotDisrupt] = "true"
	}
	if app.Edit != nil {
		app.Edit(&template)
	}
	return template
}

func byName(operator corev1.NodeSelectorOperator, nodes ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: kubelet.NameLabel, Operator: operator, Values: nodes},
	}}
}

func appSelector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func isServing(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
