// Command chartgen writes what the Helm chart copies from elsewhere, its schema, and the docs that list its values and permissions.
// make generate runs it after the generators of those sources.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/nodeobit/nodeobit/alerts/stock"
)

const (
	chart     = "deploy/chart/"
	generated = chart + "generated/"
)

// copies says which files go into which folder. A chart cannot read outside its own.
var copies = map[string]string{
	"alerts/rules/*.yaml":              generated + "rules",
	"alerts/alertmanager/inhibit.yaml": generated,
	"deploy/crds/*.yaml":               generated + "crds",
	"grafana/*.json":                   generated + "dashboards",
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: chartgen ROOT")
	}
	if err := os.Chdir(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	err := errors.Join(os.RemoveAll(generated), copyFiles(), writeStockAlerts(), writeActions(), writeValues(), writePermissions())
	if err != nil {
		log.Fatal(err)
	}
}

func copyFiles() error {
	for pattern, folder := range copies {
		sources, _ := filepath.Glob(pattern)
		if len(sources) == 0 {
			return fmt.Errorf("nothing matches %s", pattern)
		}
		for _, source := range sources {
			content, err := os.ReadFile(source)
			if err != nil {
				return err
			}
			if err := write(filepath.Join(folder, filepath.Base(source)), content); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeStockAlerts() error {
	content, err := yaml.Marshal(map[string][]string{
		"node": stock.NodeAlerts(), "pod": stock.PodAlerts(), "deployment": stock.DeploymentAlerts(),
	})
	if err != nil {
		return err
	}
	return write(generated+"stock-alerts.yaml", content)
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
