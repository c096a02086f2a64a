package collect

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// mostMasked is how many observations under masked names wait for a line that unmasks them.
// Masking is done by hand, so on short files.
const mostMasked = 10_000

var mask = regexp.MustCompile(`(?i)[*<\[…]|\.\.\.|redacted|(^|[-.])x{3,}($|[-.])`)

// names joins what the files call by different names.
type names struct {
	nodes  map[string]*knownNode
	claims map[string]*knownClaim
	// hasPods is true once any evidence has told of a pod.
	hasPods bool
	// aliases has, for a masked name, the others that a line gave the same node.
	aliases map[string][]string
	masked  []lifecycle.Observation
	hosts   map[string]string
	// deadlines has the node that each deadline is of, or nothing if several share it. forced has the pods
	// that were deleted for one, by evidence that names no node.
	deadlines map[int64]string
	forced    []lifecycle.Observation
}

// EndOf is the span of the evidence about a node's end. It is whole only once every file is read.
func (e *Evidence) EndOf(node string) Span {
	if known := e.names.nodes[node]; known != nil {
		return known.end
	}
	return Span{}
}

// isMasked is asked of every observation, so it finds in one pass the few names that are worth the pattern.
func isMasked(name string) bool {
	for i := range len(name) {
		b := name[i]
		isOdd := b < '-' || b > '9' && b < 'a' || b > 'z'
		isRepeated := (b == 'x' || b == '.') && i > 0 && name[i-1] == b
		if isOdd || isRepeated || b == 'd' && strings.HasSuffix(name[:i], "redacte") {
			return mask.MatchString(name)
		}
	}
	return false
}

// Alias notes that one line used both names for one node.
func (e *Evidence) Alias(a, b string) {
	n := &e.names
	if a == b || a == "" || b == "" {
		return
	}
	if isMasked(b) {
		a, b = b, a
	}
	if n.aliases == nil {
		n.aliases = map[string][]string{}
	}
	if isMasked(a) && !isMasked(b) && !slices.Contains(n.aliases[a], b) && len(n.aliases[a]) < 2 {
		n.aliases[a] = append(n.aliases[a], b)
	}
}

// observe is the way out for every observation.
func (e *Evidence) observe(o lifecycle.Observation) {
	e.names.learn(&o)
	e.sight.noteSign(&o)
	if isMasked(o.About.ProviderID[strings.LastIndexByte(o.About.ProviderID, '/')+1:]) {
		o.About.ProviderID = "" // it would join every machine that was masked alike
	}
	if name := nodeOf(&o); !o.Source.Watched && isMasked(name) {
		if len(e.names.masked) < mostMasked {
			e.names.masked = append(e.names.masked, o)
			return
		}
		e.Note("over %d entries bear masked names: the later ones of %s are not joined to any other name", mostMasked, name)
	}
	e.Observe(o)
}

func nodeOf(o *lifecycle.Observation) string {
	if o.About.Node == "" && o.Pod != nil {
		return o.Pod.Node
	}
	return o.About.Node
}

func (n *names) learn(o *lifecycle.Observation) {
	if n.nodes == nil {
		n.nodes, n.claims, n.deadlines = map[string]*knownNode{}, map[string]*knownClaim{}, map[int64]string{}
	}
	n.hasPods = n.hasPods || o.Pod != nil
	if p := o.Pod; p != nil && p.Node == "" && !p.ForcedBy.IsZero() && !o.Source.Watched {
		n.forced = append(n.forced, *o)
	}
	if name := o.About.Claim; name != "" {
		entryOf(n.claims, name).note(o)
	}
	if o.About.Node == "" {
		return
	}
	entryOf(n.nodes, o.About.Node).note(o)
	for i := range o.Facts {
		if f := &o.Facts[i]; f.Kind == lifecycle.Deadline {
			n.learnDeadline(f.Until.Unix(), o.About.Node)
		}
	}
}

func entryOf[T any](all map[string]*T, name string) *T {
	entry := all[name]
	if entry == nil {
		entry = new(T)
		all[name] = entry
	}
	return entry
}

func (n *names) learnDeadline(second int64, node string) {
	if known, taken := n.deadlines[second]; taken && known != node {
		node = ""
	}
	n.deadlines[second] = node
}

// find returns the node of that name, or the only one whose name starts with it and a dot.
func (n *names) find(host string) string {
	if _, known := n.nodes[host]; known {
		return host
	}
	if n.hosts == nil {
		n.hosts = make(map[string]string, len(n.nodes))
		for node := range n.nodes {
			short, _, _ := strings.Cut(node, ".")
			if _, taken := n.hosts[short]; taken {
				node = ""
			}
			n.hosts[short] = node
		}
	}
	return n.hosts[host]
}

// NodeOfHost names the node that the journal or a log shipper calls host.
func (e *Evidence) NodeOfHost(host string) string {
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" || strings.Trim(host, "*.") == "" {
		return ""
	}
	return cmp.Or(e.names.find(host), host)
}

func (e *Evidence) finishNames() {
	n := &e.names
	n.hosts = nil
	e.joinByInstance()
	e.pairClaims()
	for _, o := range n.forced {
		pod := *o.Pod
		pod.Node = n.deadlines[pod.ForcedBy.Unix()]
		if pod.Node != "" {
			o.Pod = &pod
			e.observe(o)
		}
	}
	n.forced = nil
	for _, o := range n.masked {
		name := nodeOf(&o)
		if plain := n.aliases[name]; len(plain) == 1 {
			e.Note("joined the masked name %s to %s: one line calls a node both", name, plain[0])
			name = plain[0]
		} else {
			e.Note("the name %s is masked: what bears it is taken as one node, and is not joined to any other name", name)
		}
		if o.About.Node != "" {
			o.About.Node = name
		}
		if o.Pod != nil && o.Pod.Node != "" {
			o.Pod.Node = name
		}
		e.Observe(o)
	}
	n.masked = nil
}
