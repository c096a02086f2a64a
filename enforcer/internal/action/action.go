// Package action holds the actions, one in each file. Package rules says when an action is due; here that is
// confirmed against the cluster, and the write path is asked for the change. The file of its
// controller, in package controller, lists it.
package action

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldselector "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// Action is one thing that nodeobit can do to a cluster.
type Action interface {
	// Reconcile does what is due for the node. It is called whenever the node's disruptions were
	// judged, and every second while Pending names it.
	Reconcile(ctx context.Context, node string)
	// Pending names the nodes that need a look whether or not they are disrupted.
	Pending() []string
	// Workers is how many nodes may be reconciled at once.
	Workers() int
}

// Checked is an action that needs more of the cluster, or of the flags, than the others do.
type Checked interface {
	// Check says what is missing. It is called once, before anything runs.
	Check(context.Context) error
}

// Shared is an action that has work for every replica, because its webhook route does.
type Shared interface {
	// Run returns when the context ends.
	Run(context.Context)
}

// Ledger is the part of [ledger.Ledger] that the actions use.
type Ledger interface {
	Of(lifecycle.Machine) []ledger.Verdict
	Kept(lifecycle.Machine) []ledger.Verdict
	PodsOn(node string) []lifecycle.Pod
	HasAttachments(node string) bool
	InProgress(lifecycle.Machine) bool
	Postpones(since time.Time) bool
}

// Lookups is the part of [clusterstate.Lookups] that the actions use.
type Lookups interface {
	WatchNamespaces()
	WatchServices()
	WatchRoom()
	IsProtected(namespace string) bool
	IsAnyProtected() bool
	IsSelected(*corev1.Pod) bool
	clusterstate.Room
}

// Env is what every action works with.
type Env struct {
	Client apiclient.Interface
	// Claim reads a NodeClaim afresh.
	Claim   func(ctx context.Context, name string) (*kube.NodeClaim, error)
	Ledger  Ledger
	Records Records
	// Current returns nil while the ledger and the index are up to date.
	Current func() error
	// Paused says why no action may be taken; empty if they may.
	Paused   func() string
	Index    *clusterstate.Index
	Lookups  Lookups
	Path     *write.Path
	Settings rules.Settings
	Keeper   KeeperPod
}

// ClaimReader returns a function for [Env.Claim].
func ClaimReader(client apiclient.Interface) func(context.Context, string) (*kube.NodeClaim, error) {
	return func(ctx context.Context, name string) (claim *kube.NodeClaim, err error) {
		var body []byte
		for _, version := range kube.KarpenterVersions() {
			request := client.CoreV1().RESTClient().Get().AbsPath("/apis/karpenter.sh", version, "nodeclaims", name)
			if body, err = request.SetHeader("Accept", "application/json").DoRaw(ctx); !apierrors.IsNotFound(err) {
				break
			}
		}
		if err != nil {
			return nil, fmt.Errorf("reading the NodeClaim %s: %w", name, err)
		}
		claim = &kube.NodeClaim{}
		return claim, codec.Unmarshal(body, claim)
	}
}

func (e Env) verdicts(node string) []ledger.Verdict {
	return e.Ledger.Of(lifecycle.Machine{Node: node})
}

// node reads the Node afresh. It is nil if there is none.
func (e Env) node(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := e.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return node, nil
}

// nodeInScope is nil if that very Node is gone, and refuses one that is out of scope.
func (e Env) nodeInScope(ctx context.Context, about lifecycle.Subject) (*corev1.Node, error) {
	node, err := e.node(ctx, about.Node)
	if node == nil || string(node.UID) != about.NodeUID {
		return nil, err
	}
	if reason := e.Index.Scope.Excludes(node); reason != "" {
		return nil, write.Refusal(reason)
	}
	return node, nil
}

// pod reads that very pod afresh. It is nil if it is gone or being deleted.
func (e Env) pod(ctx context.Context, namespace, name string, uid types.UID) (*corev1.Pod, error) {
	// A list by name needs no permission beyond the watch's.
	found, err := e.Client.CoreV1().Pods(namespace).List(ctx, named(name))
	if err != nil {
		return nil, err
	}
	for i := range found.Items {
		if pod := &found.Items[i]; pod.UID == uid && pod.DeletionTimestamp == nil {
			return pod, nil
		}
	}
	return nil, nil
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fieldselector.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// fields is a part of a patch, in which nil removes a field.
type fields map[string]any

// unchanged returns the metadata that makes a patch fail if the object has changed since it was read.
func unchanged(object metav1.Object) fields {
	return fields{"uid": object.GetUID(), "resourceVersion": object.GetResourceVersion()}
}

type patcher[T any] func(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)

func patch[T any](send patcher[T], name string, change fields, subresource ...string) write.Request {
	return func(ctx context.Context) error {
		body, err := json.Marshal(change)
		if err == nil {
			_, err = send(ctx, name, types.StrategicMergePatchType, body, metav1.PatchOptions{FieldManager: kube.FieldManager}, subresource...)
		}
		return err
	}
}

func deleteIfUnchanged(uid types.UID, version string) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version}}
}
