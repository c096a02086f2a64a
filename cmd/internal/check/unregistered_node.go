package check

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// registrationTime is how long Karpenter may take to notice a new Node.
const registrationTime = 30 * time.Second

var unregisteredNode = Check{"unregistered-node", func(s *survey) {
	for _, n := range s.nodes {
		if n.claim.Name == "" || n.condition("Registered") != nil || s.now().Sub(n.object.CreationTimestamp.Time) < registrationTime {
			continue
		}
		var names []string
		for _, p := range n.pods {
			if p.Role == lifecycle.RoleWorkload {
				names = append(names, p.key())
			}
		}
		if len(names) == 0 {
			continue
		}
		timeout := n.claim.CreationTimestamp.Add(lifecycle.RegistrationTimeout)
		s.report(Finding{
			Severity: rules.Warning, Object: rules.Object{Kind: string(lifecycle.ObjectNode), Name: n.name},
			Predicts: []rules.Name{rules.ShutdownBeforeDrain},
			Message: fmt.Sprintf("Node %s runs %s, and has not registered with Karpenter, which will terminate it with no drain at %s.",
				n.name, phrase.SomeOf(names), timeout.UTC().Format("2006-01-02 15:04:05 UTC")),
			Fix: "Drain it now, and make new nodes start with the karpenter.sh/unregistered:NoExecute taint. For the reason: " +
				n.describeClaim(),
		}, []*node{n})
	}
}}
