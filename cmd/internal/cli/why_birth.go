package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// birthOf reads the birth of a Node or NodeClaim that exists now, from its own stamps: no record keeps a birth.
func (w *why) birthOf(cmd *cobra.Command, name string) []rules.Birth {
	hasPlace := slices.Contains([]string{"text", "table", "json", "yaml", "otlp-json"}, w.output)
	if !hasPlace || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil
	}
	var m machineState
	if err := m.read(cmd.Context(), w.cluster, name); err != nil {
		if !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			warn(cmd.ErrOrStderr(), "cannot tell of the node's birth: %v", err)
		}
		return nil
	}
	var births []rules.Birth
	for _, b := range tracker.BirthsOf(m.objects, time.Now().UTC()) {
		if b.Node == name || b.Claim == name {
			births = append(births, rules.JudgeBirth(b, rules.DefaultSettings()))
		}
	}
	return births
}

// machineState is what a lister found of one machine.
type machineState struct {
	objects []lifecycle.Observation
	// named has the names that the last object gave.
	named lifecycle.Subject
}

func (m *machineState) Add(c kube.Change) {
	if o, err := (kube.Translator{}).Translate(c); err == nil && o.List == nil {
		m.objects, m.named = append(m.objects, o), o.About
	}
}

func (*machineState) AddJSON(metav1.TypeMeta, []byte) bool { return false }

func (m *machineState) read(ctx context.Context, c cluster, name string) error {
	config, err := c.config()
	if err != nil {
		return err
	}
	l, err := newLister(config, m, nil)
	if err != nil {
		return err
	}
	core, node := l.builtIn.CoreV1(), name
	listNode := func() error { return l.list(ctx, "Node", "metadata.name="+node, pages(core.Nodes().List)) }
	if err := listNode(); err != nil {
		return err
	}
	isNode, claims := m.named.Node != "", "metadata.name="+name
	switch {
	case isNode && m.named.Claim != "":
		claims = "metadata.name=" + m.named.Claim
	case isNode: // until it is registered, only its provider ID leads to its NodeClaim
		claims = ""
	}
	if err := l.listKarpenters(ctx, "NodeClaim", claims); err != nil {
		return err
	}
	if !isNode {
		node = m.named.Node
		if node == "" {
			return nil
		}
		if err := listNode(); err != nil {
			return err
		}
	}
	return l.list(ctx, "Pod", "spec.nodeName="+node, pages(core.Pods(metav1.NamespaceAll).List))
}
