package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

type permission struct {
	For, In, Group, Why     string
	Cleanup                 bool
	Resources, Names, Verbs []string
}

const securityPage = "docs/security.md"

var permissionsTable = regexp.MustCompile(`(?s)(<!-- Generated from deploy/chart/permissions\.yaml\. -->\n).*(<!-- End of the generated part\. -->)`)

func writePermissions() error {
	text, err := os.ReadFile(chart + "permissions.yaml")
	if err != nil {
		return err
	}
	var permissions []permission
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true) // a misspelt "names" or "in" would widen a grant
	if err := decoder.Decode(&permissions); err != nil {
		return fmt.Errorf("permissions.yaml: %w", err)
	}
	table := "| When | Resource | Where | Verbs | Why |\n|---|---|---|---|---|\n"
	for _, p := range permissions {
		table += p.row()
	}
	page, err := os.ReadFile(securityPage)
	if err != nil {
		return err
	}
	if !permissionsTable.Match(page) {
		return fmt.Errorf("%s has no place for the permissions", securityPage)
	}
	return write(securityPage, permissionsTable.ReplaceAll(page, []byte("${1}"+table+"${2}")))
}

func (p permission) row() string {
	when := cmp.Or(map[string]string{"always": "always", "enforcement": "any action", "webhook": "a webhook"}[p.For], "`"+p.For+"`")
	if p.Cleanup {
		when = "the hook, for " + when
	}
	resources := strings.Join(p.Resources, ", ")
	if p.Group != "" {
		resources += " (" + p.Group + ")"
	}
	if len(p.Names) > 0 {
		resources += ", only `" + strings.Join(p.Names, "`, `") + "`"
	}
	where := cmp.Or(map[string]string{"": "cluster", "own": "its namespace"}[p.In], "`"+p.In+"`")
	return fmt.Sprintf("| %s | %s | %s | %s | %s |\n", when, resources, where, strings.Join(p.Verbs, ", "), p.Why)
}
