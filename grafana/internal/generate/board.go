package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const (
	tag     = "nodeobit"
	nodeUID = "nodeobit-node"
)

// source refers to the data source that the variable for that plugin names.
func source(plugin string) common.DataSourceRef {
	return common.DataSourceRef{Type: &plugin, Uid: new("${" + plugin + "_datasource}")}
}

func sourceVariable(plugin, product string) *dashboard.DatasourceVariableBuilder {
	return dashboard.NewDatasourceVariableBuilder(plugin + "_datasource").Label(product + " data source").Type(plugin)
}

func queryVariable(name, label, query string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(source("prometheus")).
		Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func labelVariable(name, label, selector string) *dashboard.QueryVariableBuilder {
	return queryVariable(name, label, fmt.Sprintf("label_values(%s, %s)", selector, name))
}

// manyOf lets a variable take several values, and starts it at all of them.
func manyOf(variable *dashboard.QueryVariableBuilder, all string) *dashboard.QueryVariableBuilder {
	return variable.Multi(true).IncludeAll(true).AllValue(all).Current(dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{ArrayOfString: []string{"All"}},
		Value: dashboard.StringOrArrayOfString{ArrayOfString: []string{"$__all"}},
	})
}

// newBoard has what every dashboard has. It shows one cluster, since node names repeat between them.
func newBoard(uid, title, description, from string) *dashboard.DashboardBuilder {
	build := metric.Build.Name
	return dashboard.NewDashboardBuilder("nodeobit / "+title).Uid(uid).Description(description).Tags([]string{tag}).
		Readonly().Time(from, "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("nodeobit").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{tag}).IncludeVars(true).KeepTime(true)).
		WithVariable(sourceVariable("prometheus", "Prometheus")).
		WithVariable(labelVariable("cluster", "Cluster", build).Description("Empty if the series have no cluster label.")).
		WithVariable(manyOf(labelVariable("job", "Job", build+`{cluster="$cluster"}`), ".+")).
		WithVariable(manyOf(labelVariable("instance", "Instance", build+`{cluster="$cluster", job=~"$job"}`), ".+"))
}
