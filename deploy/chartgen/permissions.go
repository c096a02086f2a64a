package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/deploy"
)

const securityPage = "docs/security.md"

var permissionsTable = regexp.MustCompile(`(?s)(<!-- Generated from deploy/chart/permissions\.yaml\. -->\n).*(<!-- End of the generated part\. -->)`)

func writePermissions() error {
	permissions, err := deploy.Permissions()
	if err != nil {
		return err
	}
	table := "| When | Resource | Where | Verbs | Why |\n|---|---|---|---|---|\n"
	for _, p := range permissions {
		table += permissionRow(p)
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

func permissionRow(p deploy.Permission) string {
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
