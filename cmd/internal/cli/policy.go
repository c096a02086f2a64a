package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/nodeobit/nodeobit/cmd/internal/config"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// policy is how evidence is read and judged, the same live and offline.
type policy struct {
	translator kube.Translator
	model      lifecycle.Options
	settings   rules.Settings
}

func defaultPolicy() *policy {
	return &policy{kube.Translator{Disruptors: disruptor.BuiltIn()}, lifecycle.DefaultOptions(), rules.DefaultSettings()}
}

// newPolicy adds --config and a flag for each threshold.
func newPolicy(flags *pflag.FlagSet) *policy {
	p := newFilePolicy(flags)
	config.AddFlags(flags, &p.model, &p.settings)
	return p
}

// newFilePolicy adds only --config, for a command that few thresholds matter to.
func newFilePolicy(flags *pflag.FlagSet) *policy {
	p := defaultPolicy()
	flags.Func("config", "a YAML `file` of disruptors, thresholds and severities; flags win over it", func(path string) error {
		if flags.Changed("config") {
			return errors.New("there can be only one configuration file")
		}
		return config.Load(path, p.configurable(flags))
	})
	return p
}

func (p *policy) configurable(flags *pflag.FlagSet) config.Policy {
	return config.Policy{Disruptors: &p.translator.Disruptors, Model: &p.model, Settings: &p.settings, Given: flags.Changed}
}

// threshold is a duration flag that cannot be negative.
type threshold = config.Duration
