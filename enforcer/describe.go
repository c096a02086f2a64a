package enforcer

import (
	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/controller"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/rules"
)

// Needs says what an installation must provide for an action, beside its permissions.
type Needs struct {
	// Cleanup is true if the action leaves marks that [Cleanup] removes.
	Cleanup bool `json:"cleanup"`
	// Webhooks are by their paths, and lack their clientConfig. The probe is among them if there are any.
	Webhooks map[string]registrationv1.MutatingWebhook `json:"webhooks,omitempty"`
}

// NeedsOf describes one action.
func NeedsOf(name rules.ActionName) Needs {
	needs := Needs{Cleanup: action.LeavesMarks(name)}
	if routes := controller.RoutesOf(name); len(routes) > 0 {
		needs.Webhooks = webhook.Hooks(routes)
	}
	return needs
}
