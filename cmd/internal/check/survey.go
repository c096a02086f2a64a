package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
	"github.com/nodeobit/nodeobit/rules"
)

// DumpCommand collects everything that the checks read.
const DumpCommand = "kubectl get nodes,nodeclaims,nodepools,pods,pdb,events,deploy,jobs,svc,pvc,quota,ns,mutatingwebhookconfigurations " +
	"-A -o json"

// survey is a cluster with its objects joined, and the result so far.
type survey struct {
	cluster *Cluster
	// nodes are those to check, and pods the active ones on them; allPods has those of other pools too.
	nodes         []*node
	pods, allPods []*pod
	// pinnedAndPending have no node yet, and count as on the one that they wait for.
	pinnedAndPending []*pod
	// strays counts the active pods whose Node was not given.
	strays int
	// namespace, if set, is the only one to report on.
	namespace string
	// replicas counts the active pods of each workload.
	replicas map[lifecycle.Workload]int
	services labelindex.Index[*corev1.Service]
	settings rules.Settings
	check    rules.Name
	result   Result
}

func newSurvey(c *Cluster, scope Scope) (*survey, error) {
	hasNodes, pools := c.listed[string(lifecycle.ObjectNode)], scope.Pools
	if !hasNodes && scope.Namespace == "" || !c.listed[string(lifecycle.ObjectPod)] {
		return nil, errors.New("the checks need both Nodes and Pods: collect them with `" + DumpCommand + "`, or name a --namespace")
	}
	all := nodesWithClaims(c)
	if !hasNodes {
		all = nodesOfPods(c)
	}
	if err := knowsPools(all, pools); err != nil {
		return nil, err
	}
	if scope.Namespace != "" && !slices.ContainsFunc(c.pods.present(), func(p *pod) bool { return p.Namespace == scope.Namespace }) {
		return nil, fmt.Errorf("no pod is in the namespace %q", scope.Namespace) // a misspelt one would pass every check
	}
	chosen := func(n *node) bool { return len(pools) == 0 || slices.Contains(pools, n.pool) }
	s, byName := &survey{cluster: c, namespace: scope.Namespace, replicas: map[lifecycle.Workload]int{}}, map[string]*node{}
	for _, n := range all {
		byName[n.name] = n
		if chosen(n) {
			s.nodes = append(s.nodes, n)
		}
	}
	s.placePods(byName, chosen)
	matchBudgets(s.pods, c.budgets.present())
	s.indexServices()
	return s, nil
}

func (s *survey) placePods(byName map[string]*node, isChosen func(*node) bool) {
	for _, p := range s.cluster.pods.present() {
		if !p.active || s.namespace != "" && p.Namespace != s.namespace {
			continue
		}
		if p.nodeName == "" && p.pinnedTo != "" {
			p.node = cmp.Or(byName[p.pinnedTo], assumedNode(p.pinnedTo))
			if isChosen(p.node) {
				s.pinnedAndPending = append(s.pinnedAndPending, p)
			}
		}
		if p.nodeName == "" {
			continue
		}
		s.replicas[p.Workload()]++
		p.isDrainedByUs = rules.CanDrainTolerating(p.Profile) && s.cluster.protects(rules.DrainTolerating, p.Namespace)
		p.node, s.allPods = byName[p.nodeName], append(s.allPods, p)
		if p.node == nil {
			s.strays++
		} else if isChosen(p.node) {
			p.node.pods, s.pods = append(p.node.pods, p), append(s.pods, p)
		}
	}
}

// assumedNode is taken for Karpenter's, which has the most ways to go wrong.
func assumedNode(name string) *node {
	n := nodeOf(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil)
	n.karpenter = true
	return n
}

// nodesOfPods stands in for the Nodes that a team may not list.
func nodesOfPods(c *Cluster) (nodes []*node) {
	seen := map[string]bool{"": true}
	for _, p := range c.pods.present() {
		if !seen[p.nodeName] {
			seen[p.nodeName], nodes = true, append(nodes, assumedNode(p.nodeName))
		}
	}
	return nodes
}

func nodesWithClaims(c *Cluster) []*node {
	byInstance, byNode := map[string]*kube.NodeClaim{}, map[string]*kube.NodeClaim{}
	for _, claim := range c.claims.present() {
		byInstance[claim.Status.ProviderID], byNode[claim.Status.NodeName] = claim, claim
	}
	delete(byInstance, "")
	var nodes []*node
	for _, object := range c.nodes.present() {
		nodes = append(nodes, nodeOf(object, cmp.Or(byInstance[object.Spec.ProviderID], byNode[object.Name])))
	}
	return nodes
}

// knowsPools keeps a misspelt pool from passing every check.
func knowsPools(nodes []*node, pools []string) error {
	var known []string
	for _, n := range nodes {
		if n.pool != "" {
			known = append(known, n.pool)
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, pool := range pools {
		if !slices.Contains(known, pool) {
			return fmt.Errorf("no node is in the pool %q; pools with nodes: %s", pool, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	return nil
}

func (s *survey) now() time.Time { return s.cluster.now }

// notKnown lists what the objects that were given cannot show.
func (s *survey) notKnown() []rules.NotKnown {
	var questions []rules.NotKnown
	add := func(question string) {
		collect := "`" + DumpCommand + "`"
		if s.cluster.Installation.isHidden {
			collect = "the output of `nodeobit check` from the cluster's owner"
		}
		questions = append(questions, rules.NotKnown{Question: question, Collect: collect})
	}
	if !s.cluster.listed[string(lifecycle.ObjectBudget)] {
		add("whether a PodDisruptionBudget blocks a drain: the files have none, which is right only if the cluster has none")
	}
	if !s.cluster.listed[string(lifecycle.ObjectNode)] {
		add("the nodes' deadlines and spot notices, and whether Karpenter drains them, which is assumed")
	} else if slices.ContainsFunc(s.nodes, func(n *node) bool { return n.karpenter && n.claim.Name == "" }) {
		add("the deadlines and marks of the Karpenter nodes whose NodeClaims are missing")
	}
	questions = append(questions, s.cluster.Installation.doubts()...)
	if s.strays > 0 && s.cluster.nodes.listed.IsZero() { // after a complete list, their Nodes are known to be gone
		add(fmt.Sprintf("what will happen to the pods whose Nodes are missing (%d)", s.strays))
	}
	return questions
}
