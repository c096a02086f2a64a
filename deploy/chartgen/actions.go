package main

import (
	"encoding/json"

	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/rules"
)

// writeActions tells the templates which actions need a webhook or a cleanup hook.
func writeActions() error {
	needs := map[rules.ActionName]enforcer.Needs{}
	for _, a := range rules.Actions() {
		needs[a.Name] = enforcer.NeedsOf(a.Name)
	}
	content, err := yaml.Marshal(needs)
	if err != nil {
		return err
	}
	return write(generated+"actions.yaml", content)
}

// actionNames is what $actions stands for in a schema of values.yaml.
func actionNames() ([]byte, error) {
	var names []rules.ActionName
	for _, a := range rules.Actions() {
		names = append(names, a.Name)
	}
	return json.Marshal(names)
}
