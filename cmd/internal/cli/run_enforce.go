package cli

import (
	"errors"
	"net/url"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/rules"
)

// newEnforcement adds the flags of the actions. Which of them are on is a setting of the rules.
func newEnforcement(flags *pflag.FlagSet, settings *rules.Settings) *enforcer.Enforcement {
	e := &enforcer.Enforcement{PauseWhenLost: 5}
	actions := rules.ActionNames()
	flags.Var(&actionList{&settings.Enforced, actions}, "enforce", "the actions to turn on: "+joinActions(actions))
	flags.Func("enforce-node-selector", "act only on the nodes that this label `selector` picks", func(text string) (err error) {
		e.Selector, err = labels.Parse(text)
		return err
	})
	flags.IntVar(&e.PauseWhenLost, "pause-when-lost", e.PauseWhenLost,
		"pause every action while this many nodes are lost unplanned; 0 never does")
	flags.Var((*threshold)(&settings.RegistrationTimeout), "registration-timeout",
		"how long Karpenter waits for a NodeClaim to register, for drain-first")
	flags.StringVar(&e.WebhookAddress, "webhook-address", ":9443", "where to serve the webhook, if an action has one")
	flags.StringVar(&e.WebhookName, "webhook-name", "nodeobit-webhook",
		"the `name` of the webhook's MutatingWebhookConfiguration and Secret")
	flags.Func("webhook-url", "outside the cluster: create the webhook's configuration and Secret, with this `URL`",
		func(text string) error {
			if parsed, err := url.Parse(text); err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" {
				return errors.New("not a URL such as https://192.0.2.1:9443")
			}
			e.WebhookURL = text
			return nil
		})
	flags.StringVar(&e.KeeperImage, "keeper-image", "",
		"the `image` of the pods that make Karpenter wait, for drain-tolerating and await-balancers; its command must just wait")
	flags.StringSliceVar(&e.KeeperCommand, "keeper-command", nil, "the `words` of their command, if not the image's own")
	flags.StringSliceVar(&e.KeeperPullSecrets, "keeper-pull-secrets", nil, "the `names` of their image pull Secrets, in --namespace")
	return e
}
