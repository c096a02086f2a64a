package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// subject is what why was asked about. A name with no kind can be a machine's as well as a pod's or a workload's.
type subject struct {
	machine string
	names   []filter.Name
	// namespace is the one that the name gives, if it does.
	namespace string
}

// subjectOf reads NAME, NAMESPACE/NAME, KIND/NAME and KIND/NAMESPACE/NAME.
func subjectOf(text, namespace string) subject {
	s, name := subject{machine: text}, filter.Name{Namespace: namespace, Name: text}
	if first, rest, _ := strings.Cut(text, "/"); rest != "" && filter.KindOf(first) != "" {
		name.Kind, name.Name, s.machine = filter.KindOf(first), rest, ""
		// A namespace can have the name of a kind.
		s.names = []filter.Name{{Namespace: first, Name: rest}}
	}
	if name.Kind == filter.KindNode {
		s.machine = name.Name
		return s
	}
	if first, rest, isQualified := strings.Cut(name.Name, "/"); isQualified {
		name.Namespace, name.Name, s.namespace = first, rest, first
	}
	s.names = append([]filter.Name{name}, s.names...)
	return s
}

func (s subject) isWorkload(w lifecycle.Workload) bool {
	return slices.ContainsFunc(s.names, func(n filter.Name) bool { return n.IsWorkload(w) })
}

func (s subject) isPod(namespace, pod string) bool {
	return slices.ContainsFunc(s.names, func(n filter.Name) bool { return n.IsPod(namespace, pod) })
}

func (s subject) isNewPodOf(w lifecycle.Workload) bool {
	return slices.ContainsFunc(s.names, func(n filter.Name) bool { return n.IsNewPodOf(w) })
}

// has reports whether it is the pod or the pod's workload.
func (s subject) has(p *lifecycle.Pod) bool {
	return s.isPod(p.Namespace, p.Name) || s.isWorkload(rules.WorkloadOf(p))
}

// replaces reports whether it may be a new pod of the pod's workload.
func (s subject) replaces(p *lifecycle.Pod) bool { return s.isNewPodOf(rules.WorkloadOf(p)) }

// withServiceResolved puts the workloads that a Service selects in its place. No record names a Service.
func (s subject) withServiceResolved(ctx context.Context, c cluster) (subject, error) {
	if len(s.names) == 0 || s.names[0].Kind != filter.KindService {
		return s, nil
	}
	namespace, err := c.namespaceOr(s.names[0].Namespace)
	config, configErr := c.config()
	if err := errors.Join(err, configErr); err != nil {
		return s, err
	}
	config.Timeout = pageTimeout
	client, err := apiclient.New(config)
	if err != nil {
		return s, err
	}
	s.names, err = workloadsBehind(ctx, client, namespace, s.names[0].Name)
	return s, err
}

func workloadsBehind(ctx context.Context, client apiclient.Interface, namespace, name string) (names []filter.Name, err error) {
	service, err := client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the namespace %s has no Service %q: give its namespace with -n, or name its workload", namespace, name)
	case err != nil:
		return nil, fmt.Errorf("reading the Service: %w", err)
	case len(service.Spec.Selector) == 0:
		return nil, fmt.Errorf("the Service %s/%s has no selector: name its workload", namespace, name)
	}
	pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set(service.Spec.Selector).String()})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of the Service: %w", err)
	}
	for i := range pods.Items {
		p := &lifecycle.Pod{Name: pods.Items[i].Name, Profile: kube.ProfileOf(&pods.Items[i], time.Now())}
		if w := filter.Name(rules.WorkloadOf(p)); !slices.Contains(names, w) {
			names = append(names, w)
		}
	}
	if len(names) == 0 { // it is down, and a workload usually has its Service's name
		names = []filter.Name{{Namespace: namespace, Name: name}}
	}
	return names, nil
}
