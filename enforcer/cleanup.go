package enforcer

import (
	"context"
	"errors"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/controller"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Cleanup removes what some actions have left in a cluster. It needs no running controller.
type Cleanup struct {
	Config  *rest.Config
	Actions []rules.ActionName
	// WebhookName, if set, names a configuration and a Secret in Namespace that [Enforcement.WebhookURL] had created.
	Namespace, WebhookName string
	// DryRun withholds every write.
	DryRun bool
	// Report takes each removal. The node's name is empty if it concerns none.
	Report func(node string, removal lifecycle.Action)
}

// Run removes as much as it can, and may be repeated.
func (c Cleanup) Run(ctx context.Context) error {
	client, err := actionClient(c.Config)
	if err != nil {
		return err
	}
	served := slices.IndexFunc(c.Actions, func(name rules.ActionName) bool { return len(controller.RoutesOf(name)) > 0 })
	if c.WebhookName != "" && served >= 0 { // first, so that no new mark follows
		var kinds []string
		kinds, err = (&webhook.Server{Client: client, Namespace: c.Namespace, Name: c.WebhookName}).Remove(ctx, c.DryRun)
		for _, kind := range kinds {
			removal := lifecycle.Action{
				Name: string(c.Actions[served]), Result: lifecycle.ActionDone, Detail: "delete the " + kind + " " + c.WebhookName,
			}
			if c.DryRun {
				removal.Result = lifecycle.ActionWithheld
			}
			c.Report("", removal)
		}
	}
	report := func(about lifecycle.Subject, removal lifecycle.Action) { c.Report(about.Node, removal) }
	return errors.Join(err, action.Cleanup{Client: client, Actions: c.Actions, DryRun: c.DryRun, Report: report}.Run(ctx))
}
