package main

import (
	"strconv"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

func row(title string) *dashboard.RowBuilder { return dashboard.NewRowBuilder(title) }

// colours has the first colour below 1, and the second from there on.
func colours(none, some string) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps([]dashboard.Threshold{{Color: none}, {Value: new(1.0), Color: some}})
}

func figure(title, description, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(source("prometheus")).
		Span(6).Height(4).Unit("short").Decimals(0).GraphMode(common.BigValueGraphModeNone).Thresholds(colours("text", "text")).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(query(expr).Instant())
}

func lines(title, description, unit string) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Datasource(source("prometheus")).
		Span(8).Height(8).Unit(unit).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

// bars counts a counter. A bar must span several scrapes for increase() to see anything.
func bars(title, description, labels, selector string) *timeseries.PanelBuilder {
	return lines(title, description, "short").Decimals(0).Interval("5m").MaxDataPoints(100).
		DrawStyle(common.GraphDrawStyleBars).BarAlignment(common.BarAlignmentBefore).FillOpacity(80).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal)).
		WithTarget(perBar(labels, selector))
}

func timeline(title, description string) *statetimeline.PanelBuilder {
	return statetimeline.NewPanelBuilder().Title(title).Description(description).Datasource(source("prometheus")).
		Span(24).Height(7).Unit("none").MergeValues(true).ShowValue(common.VisibilityModeAuto).
		AlignValue(common.TimelineValueAlignmentCenter).FillOpacity(80).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("text")).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(false).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone))
}

type state struct{ name, colour string }

// states names the values 0, 1 and so on.
func states(all ...state) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for value, s := range all {
		options[strconv.Itoa(value)] = dashboard.ValueMappingResult{Text: &s.name, Color: &s.colour, Index: new(int32(value))}
	}
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}}}
}

func property(id string, value any) []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{{Id: id, Value: value}}
}

// listing is a table with a row for each series.
type listing struct {
	title, description string
	expr               string
	// labels are the columns, in order.
	labels []string
	// value heads the column of the series' values, which the rows are sorted by. Without it they are not shown.
	value, unit string
	// empty is said in place of rows.
	empty string
}

const dateUnit = "dateTimeAsIso"

func (l listing) panel(width uint32) *table.PanelBuilder {
	order, hidden, renamed := map[string]int{"Value": len(l.labels)}, map[string]bool{"Time": true}, map[string]string{}
	for i, label := range l.labels {
		order[label] = i
	}
	panel := table.NewPanelBuilder().Title(l.title).Description(l.description).Datasource(source("prometheus")).
		Span(width).Height(8).Unit("none").Filterable(true).NoValue(l.empty).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{})).
		WithTarget(query(l.expr).Instant().Format(prometheus.PromQueryFormatTable))
	if l.value == "" {
		hidden["Value"] = true
	} else {
		renamed["Value"] = l.value
		panel.OverrideByName(l.value, property("unit", l.unit)).
			SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(l.value).Desc(true)})
	}
	// Only an empty table says so, and not each empty cell.
	panel.OverrideByFieldType("string", property("noValue", " "))
	if _, ok := order["node"]; ok {
		_, traced := order["trace_id"]
		panel.OverrideByName("node", property("links", []dashboard.DashboardLink{linkToNode(traced)}))
	}
	return panel.WithTransformation(dashboard.DataTransformerConfig{
		Id: "organize", Options: map[string]any{"indexByName": order, "excludeByName": hidden, "renameByName": renamed},
	})
}

func linkToNode(traced bool) dashboard.DashboardLink {
	url := "/d/" + nodeUID +
		"?${__url_time_range}&${prometheus_datasource:queryparam}&${cluster:queryparam}&var-node=${__data.fields.node:percentencode}"
	if traced {
		url += "&var-trace_id=${__data.fields.trace_id}"
	}
	return dashboard.DashboardLink{Title: "This node's lifecycle", Type: dashboard.DashboardLinkTypeLink, Url: &url, Tags: []string{}}
}
