// Package deploy gives Go code what the chart installs, from the chart's own files.
package deploy

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed chart/Chart.yaml chart/permissions.yaml chart/generated/rules/*.yaml crds/*.yaml
var files embed.FS

// Version is the release that the chart installs.
func Version() (string, error) {
	var chart struct{ AppVersion string }
	err := read("chart/Chart.yaml", &chart, yaml.Unmarshal)
	return chart.AppVersion, err
}

// Permission is one line of chart/permissions.yaml, which explains the fields.
type Permission struct {
	For, In, Group, Why     string
	Cleanup                 bool
	Resources, Names, Verbs []string
}

// Permissions lists all that the chart can grant.
func Permissions() (all []Permission, err error) {
	err = read("chart/permissions.yaml", &all, yaml.UnmarshalStrict) // a misspelt "names" or "in" would widen a grant
	return all, err
}

// CRDs lists the custom resources.
func CRDs() ([]apiextensionsv1.CustomResourceDefinition, error) {
	names, err := fs.Glob(files, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	crds := make([]apiextensionsv1.CustomResourceDefinition, len(names))
	for i, name := range names {
		if err := read(name, &crds[i], yaml.Unmarshal); err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// Bundle is one file of alert rules, with the names of its alerts.
type Bundle struct {
	Name   string
	Alerts []string
}

// Bundles lists the rule bundles.
func Bundles() (bundles []Bundle, err error) {
	names, err := fs.Glob(files, "chart/generated/rules/*.yaml")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var file struct {
			Groups []struct{ Rules []struct{ Alert string } }
		}
		if err := read(name, &file, yaml.Unmarshal); err != nil {
			return nil, err
		}
		bundle := Bundle{Name: strings.TrimSuffix(path.Base(name), ".yaml")}
		for _, group := range file.Groups {
			for _, rule := range group.Rules {
				bundle.Alerts = append(bundle.Alerts, rule.Alert)
			}
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}

func read[T any](name string, into *T, unmarshal func([]byte, any, ...yaml.JSONOpt) error) error {
	text, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	if err := unmarshal(text, into); err != nil {
		return fmt.Errorf("deploy/%s: %w", name, err)
	}
	return nil
}
