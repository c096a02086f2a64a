package main

import (
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/rules"
)

// writeActions tells the templates which actions need a webhook or a cleanup hook.
func writeActions() error {
	needs := map[rules.ActionName]enforcer.Needs{}
	for _, name := range rules.ActionNames() {
		needs[name] = enforcer.NeedsOf(name)
	}
	content, err := yaml.Marshal(needs)
	if err != nil {
		return err
	}
	return write(generated+"actions.yaml", content)
}
