package collect

import (
	"cmp"
	"errors"
	"path"

	"github.com/nodeobit/nodeobit/lifecycle"
)

var errNoMachine = errors.New("a cloud's record of an instance that no other evidence ties to a node: " +
	"add Karpenter's log, or `kubectl get nodes,nodeclaims -o json`")

// instanceRecord is what a cloud says of an instance, which may be no node at all.
type instanceRecord struct {
	file     *File
	instance string
	lifecycle.Observation
}

// EmitOfInstance observes it once the other files have shown whose instance that is: by a provider ID, or by a node's name.
func (f *File) EmitOfInstance(instance string, o lifecycle.Observation) {
	f.ofInstances = append(f.ofInstances, instanceRecord{f, instance, o})
}

func (e *Evidence) finishInstances() {
	if len(e.ofInstances) == 0 {
		return
	}
	owners := map[string]lifecycle.Subject{}
	own := func(providerID string, s lifecycle.Subject) {
		owners[path.Base(providerID)] = owners[path.Base(providerID)].JoinedWith(s)
	}
	for name, node := range e.names.nodes {
		own(node.providerID, lifecycle.Subject{Node: name})
	}
	for name, claim := range e.names.claims {
		own(claim.providerID, lifecycle.Subject{Node: claim.node, Claim: name})
	}
	delete(owners, path.Base(""))
	e.names.hosts = nil
	for _, r := range e.ofInstances {
		r.About = cmp.Or(owners[r.instance], lifecycle.Subject{Node: e.names.find(r.instance)})
		if r.About.Name() == "" {
			r.file.SkipLines(errNoMachine, r.Source.Line, 1, 1)
			continue
		}
		r.file.Begin(r.Source.Line)
		r.file.Emit(r.Observation)
	}
	e.ofInstances = nil
}
