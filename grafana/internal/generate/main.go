// Command generate writes the dashboards' JSON. It is a program of its own, so that the SDK stays out of nodeobit.
package main

//go:generate go run . ../..

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate DIRECTORY")
	}
	files, err := render()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// render returns the JSON of each dashboard by its file's name.
func render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, builder := range []*dashboard.DashboardBuilder{nodeDashboard(), fleetDashboard(), workloadsDashboard(), enforcementDashboard()} {
		board, err := builder.Build()
		if err != nil {
			return nil, fmt.Errorf("building a dashboard: %w", err)
		}
		number(board)
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(board); err != nil {
			return nil, fmt.Errorf("writing %s: %w", *board.Uid, err)
		}
		files[*board.Uid+".json"] = text.Bytes()
	}
	return files, nil
}

// number gives each panel the ID that links to it need.
func number(board dashboard.Dashboard) {
	var last uint32
	next := func() *uint32 { last++; return new(last) }
	for _, item := range board.Panels {
		if item.RowPanel == nil {
			item.Panel.Id = next()
			continue
		}
		item.RowPanel.Id = *next()
		for i := range item.RowPanel.Panels {
			item.RowPanel.Panels[i].Id = next()
		}
	}
}
