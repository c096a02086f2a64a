package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// present is a tracker that a lister fills.
type present struct{ *tracker.Tracker }

func (p present) Add(c kube.Change) {
	if o, err := (kube.Translator{Disruptors: disruptor.BuiltIn()}).Translate(c); err == nil {
		p.Observe(o)
	}
}

func (present) AddJSON(metav1.TypeMeta, []byte) bool { return false }

// rotations joins the records, which have the nodes that are done, with the cluster, which has those that are still to go.
func (l *list) rotations(ctx context.Context, s selection) ([]rules.Rotation, error) {
	config, err := l.cluster.config()
	if err != nil {
		return nil, err
	}
	cluster := present{tracker.New(l.model)}
	reader, err := newLister(config, cluster, nil)
	if err != nil {
		return nil, err
	}
	if err := reader.listKarpenters(ctx, "NodeClaim", ""); err != nil {
		return nil, err
	}
	fleet := rules.Fleet{KnownSince: s.oldest, Turns: slices.Collect(maps.Values(s.turns))}
	if len(cluster.DriftingPools(time.Now())) > 0 {
		if err := reader.listForRotations(ctx); err != nil {
			return nil, err
		}
		fleet.KnownSince = lifecycle.Earliest(s.oldest, l.upkeep(ctx).since, time.Now().UTC())
	}
	fleet.AsOf = time.Now().UTC()
	fleet.Pools = cluster.DriftingPools(fleet.AsOf)
	for _, b := range cluster.Births(fleet.AsOf) {
		fleet.Births = append(fleet.Births, &b)
	}
	fleet.Protected = func(node string) []lifecycle.ProtectedPod {
		if err == nil {
			err = reader.list(ctx, "Pod", "spec.nodeName="+node, pages(reader.builtIn.CoreV1().Pods(metav1.NamespaceAll).List))
		}
		return cluster.ProtectedPods(node, time.Now())
	}
	all := l.filter.Rotations(rules.Rotations(fleet, l.settings), fleet.AsOf)
	if err != nil { // without the pods, they would read as if nothing blocked them
		return nil, err
	}
	isListed := map[string]bool{}
	for i := range s.Obituaries {
		isListed[s.Obituaries[i].TraceID] = true
	}
	return slices.DeleteFunc(all, func(r rules.Rotation) bool {
		return l.open && r.IsFinished() && !slices.ContainsFunc(r.TraceIDs, func(id string) bool { return isListed[id] })
	}), nil
}

// listForRotations goes on without the NodePools, which a rotation then says, and without Karpenter's own reasons.
func (l lister) listForRotations(ctx context.Context) error {
	core := l.builtIn.CoreV1()
	ifAllowed := func(err error) error {
		if apierrors.IsForbidden(err) {
			return nil
		}
		return err
	}
	return errors.Join(
		l.list(ctx, "Node", "", pages(core.Nodes().List)),
		l.list(ctx, "PodDisruptionBudget", "", pages(l.builtIn.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll).List)),
		ifAllowed(l.listKarpenters(ctx, "NodePool", "")),
		ifAllowed(l.list(ctx, "Event", "reason="+kube.BlockedReason, pages(core.Events(metav1.NamespaceDefault).List))),
	)
}
