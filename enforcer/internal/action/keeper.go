package action

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// keeperSlack lets the leader delete a keeper pod before its kubelet marks it as Failed.
	keeperSlack = 5 * time.Second
	nobody      = 65532
)

// KeeperPod says how to make the pods that Karpenter's drain waits for.
type KeeperPod struct {
	Namespace, Image     string
	Command, PullSecrets []string
}

// keeping is an action that makes Karpenter wait.
type keeping struct {
	Env
	action rules.Action
}

func newKeeping(env Env, action rules.Action) keeping {
	env.Lookups.WatchNamespaces()
	return keeping{env, action}
}

// Workers are many, since Karpenter terminates an empty node after 5 seconds.
func (keeping) Workers() int { return 16 }

func (c keeping) Pending() []string {
	return slices.Collect(maps.Keys(c.Index.Keepers(string(c.action.Name))))
}

func (c keeping) Check(context.Context) error {
	if c.Keeper.Image == "" {
		return errors.New("it needs --keeper-image, with an image whose command just waits")
	}
	return nil
}

// due returns the node's disruption that calls for the action now, or nil.
func (c keeping) due(name string) *rules.Obituary {
	node, exists := c.Index.Node(name)
	for _, verdict := range c.verdicts(name) {
		if exists && verdict.NodeUID == string(node.UID) && c.action.Due(verdict.Obituary, c.Settings).Now {
			return verdict.Obituary
		}
	}
	return nil
}

// keep has a keeper pod on the node until that time.
func (c keeping) keep(ctx context.Context, o *rules.Obituary, until time.Time) {
	keeper, exists := c.Index.Keeper(string(c.action.Name), o.Node)
	switch {
	case !exists:
		c.Path.Do(ctx, c.createKeeper(o.Subject, until))
	case c.Path.WhyNot(o.Node) != "":
		c.release(ctx, o.Node)
	case keeper.Ended != "":
		c.Path.Do(ctx, write.Write{Action: c.action, About: o.Subject, What: "keep the node with a keeper pod",
			Confirm: func(context.Context) (write.Request, error) { return nil, write.Refusal(keeper.Ended) }})
	}
}

// release deletes the node's keeper pod, if it has one. Just after a start the ledger has yet to judge the node, so it asks the evidence.
func (c keeping) release(ctx context.Context, node string) {
	keeper, exists := c.Index.Keeper(string(c.action.Name), node)
	if !exists || c.Current() != nil {
		return
	}
	if len(c.verdicts(node)) > 0 || !c.Ledger.InProgress(lifecycle.Machine{Node: node}) {
		c.Path.Do(ctx, c.deleteKeeper(c.action, keeper))
	}
}

func (c keeping) createKeeper(about lifecycle.Subject, until time.Time) write.Write {
	return write.Write{Action: c.action, About: about, Once: true, What: "make Karpenter wait, with a keeper pod on the node",
		Confirm: func(ctx context.Context) (write.Request, error) {
			node, err := c.nodeInScope(ctx, about)
			if node == nil || node.DeletionTimestamp == nil {
				return nil, err
			}
			pod := c.keeperFor(node, time.Until(until)+keeperSlack)
			return func(ctx context.Context) error {
				_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{FieldManager: kube.FieldManager})
				if ignoreNotFound(err) == nil && err != nil { // the write path would take that for nothing to do
					return fmt.Errorf("the namespace %s does not exist", pod.Namespace)
				}
				return err
			}, nil
		}}
}

// keeperFor names the pod after its node, so that no restart makes a second. It asks for no resources, so that it fits a full node.
func (c keeping) keeperFor(node *corev1.Node, lasts time.Duration) *corev1.Pod {
	sum := sha256.Sum256([]byte(node.UID))
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: c.Keeper.Namespace, Name: fmt.Sprintf("nodeobit-%s-%x", c.action.Name, sum[:5]),
			Labels:      map[string]string{kube.KeeperLabel: string(c.action.Name)},
			Annotations: map[string]string{disruptor.DoNotDisrupt: "true"},
		},
		Spec: corev1.PodSpec{
			NodeName: node.Name, Tolerations: keeperTolerations(node), RestartPolicy: corev1.RestartPolicyOnFailure,
			ActiveDeadlineSeconds: new(max(int64(lasts.Seconds()), 1)), TerminationGracePeriodSeconds: new(int64(1)),
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(nobody)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{
				Name: "keeper", Image: c.Keeper.Image, Command: c.Keeper.Command,
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}},
		},
	}
	for _, name := range c.Keeper.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return pod
}

// keeperTolerations must not cover Karpenter's taint, or its drain would not wait. A dead kubelet cannot end the pod, so the
// control plane is told to delete it at once.
func keeperTolerations(node *corev1.Node) (tolerations []corev1.Toleration) {
	tolerate := func(key string, seconds *int64) {
		tolerations = append(tolerations,
			corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds})
	}
	tolerate(corev1.TaintNodeNotReady, new(int64(0)))
	tolerate(corev1.TaintNodeUnreachable, new(int64(0)))
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute {
			tolerate(taint.Key, nil)
		}
	}
	return tolerations
}

func (e Env) deleteKeeper(of rules.Action, keeper clusterstate.Keeper) write.Write {
	return write.Write{
		Action: of, About: lifecycle.Subject{Node: keeper.Node}, Occasion: string(keeper.UID), Undo: true, What: "delete the keeper pod",
		Confirm: sending(func(ctx context.Context) error {
			return e.Client.CoreV1().Pods(keeper.Namespace).Delete(ctx, keeper.Name, *metav1.NewPreconditionDeleteOptions(string(keeper.UID)))
		}),
	}
}
