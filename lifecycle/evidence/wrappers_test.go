package evidence_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

func quote(text string) string {
	raw, _ := json.Marshal(text)
	return string(raw)
}

func csvQuote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func pretty(text string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

// saved are the ways in which any file is saved.
var saved = map[string]func(string) string{
	"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"byte-order mark": func(s string) string { return "\ufeff" + s },
	"PowerShell": func(s string) string {
		return utf16(strings.ReplaceAll(s, "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM)
	},
	"UTF-16 big-endian":    func(s string) string { return utf16(s, unicode.BigEndian, unicode.UseBOM) },
	"gzip with padding":    func(s string) string { return zipped(s) + strings.Repeat("\x00", 10240) },
	"gzip in padded parts": func(s string) string { return zipped(s[:100]) + "\x00\x00\x00" + zipped(s[100:]) + "\x00" },
	"after copytruncate":   func(s string) string { return strings.Repeat("\x00", 300_000) + s },
	"after a crash":        func(s string) string { return "I0311 16:2" + strings.Repeat("\x00", 300_000) + s },
	"under a table": func(s string) string {
		return "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n2020-04-16T21:30:00Z   Normal   Pulled   pod/a   Pulled\n" +
			strings.ReplaceAll(s, "\t", "    ")
	},
	"under two columns": func(s string) string { return "TIME   MESSAGE\n\n" + strings.ReplaceAll(s, "\t", "    ") },
	"under CSV":         func(s string) string { return "time,message\n" + s },
	"under TSV":         func(s string) string { return "time\tlevel\tlogger\tmessage\n" + s },
	"gzip":              zipped,
	"gzip twice":        func(s string) string { return zipped(zipped(s)) },
	"no last newline":   strings.TrimSpace,
	"web page":          func(s string) string { return strings.ReplaceAll(s, "  ", "\u00a0 ") },
	"blank lines":       func(s string) string { return strings.ReplaceAll(s, "\n", "\n\n") },
	"in an issue": func(s string) string {
		return "We lost {several} nodes, see [this]:\n```json\n" + s + "\n```\nThanks!\n"
	},
	"indented":         func(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") },
	"quoted":           func(s string) string { return "> " + strings.ReplaceAll(s, "\n", "\n> ") },
	"after a fragment": func(s string) string { return "{\n  \"level\": \"INFO\",\n" + s },
	"coloured":         func(s string) string { return "\x1b[1;34m" + strings.ReplaceAll(s, "\n", "\x1b[0m\n\x1b[1;34m") },
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, path := range []string{
		"report-02-console-log-leaked-lease/karpenter.log", "report-04-consolidation-loop/karpenter.log",
		"report-06-spot-shutdown-before-drain/kubelet.log", "report-06-spot-shutdown-before-drain/events.json",
		"report-08-drain-stuck-on-pdb/nodeclaims.yaml", "report-09-volume-still-attached/node.yaml",
		"report-13-node-repair-cloudwatch-csv/logs-insights-results.csv",
	} {
		content := sample(t, path)
		want := newAudit().of(t, content).stories()
		require.NotEmpty(t, want, path)
		for name, save := range saved {
			t.Run(path+"/"+name, func(t *testing.T) { assert.Equal(t, want, newAudit().of(t, save(content)).stories()) })
		}
	}
}

// wrapper writes lines as a tool does. In each, {line} and its like stand for one line.
type wrapper struct{ head, each, between, tail string }

var wrappers = map[string]wrapper{
	"kubectl":           {each: "[pod/karpenter-5d9f-x2x4z/controller] {time} {line}"},
	"stern":             {each: "\x1b[36mkarpenter-5d9f-x2x4z\x1b[0m \x1b[35mcontroller\x1b[0m {line}"},
	"stern as JSON":     {each: `{"message":{quoted},"nodeName":"","podName":"karpenter-5d9f-x2x4z"}`},
	"kail":              {each: "> **kube-system/karpenter-5d9f-x2x4z[controller]**: {line}"},
	"container runtime": {each: "{time} stdout F {line}"},
	"Docker":            {each: `{"log":{quoted},"stream":"stdout","time":"{time}"}`},
	"Grafana text":      {head: "Common labels: {\"app\":\"karpenter\"}\nLine limit: 1000\n\n", each: "{local}\t{line}"},
	"Grafana JSON": {head: "[\n", each: `{"line":{quoted},"timestamp":"{nanos}","fields":{"app":"karpenter"}}`, between: ",",
		tail: "]"},
	"Grafana CSV": {head: "\"labels\",\"Time\",\"Line\",\"tsNs\"\n", each: `"{""app"":""k""}",{local},{csv},{nanos}`},
	"logcli":      {each: `{time} {app="karpenter", pod="x"} {line}`},
	"Loki": {head: `{"status":"success","data":{"resultType":"streams","result":[{"stream":{"app":"k"},"values":[`,
		each: `["{nanos}",{quoted}]`, between: ",", tail: `]}],"stats":{"a":1}}}`},
	"Fluent Bit":         {each: "{local}\t" + `{"host":"10.0.0.1","log":{quoted},"stime":"{time}"}`},
	"Insights CSV":       {head: "@timestamp,@message,@logStream\n", each: "{utc},{csv},stream"},
	"Insights CSV in ;":  {head: "sep=;\n@timestamp;@message\n", each: "{utc};{csv}"},
	"CSV with no header": {each: `"{utc}",{csv}`},
	"CSV not escaped":    {head: "\"Time\",\"Message\"\n", each: `"{utc}","{line}"`},
	"Insights Markdown":  {head: "| @timestamp | @message |\n| --- | --- |\n", each: "| {utc} | {line} |"},
	"Insights JSON":      {head: "[", each: "{\n\"@timestamp\": \"{utc}\",\n\"@message\": {quoted}\n}", between: ",", tail: "]"},
	"get-query-results": {head: `{"results":[`, each: `[{"field":"@timestamp","value":"{utc}"},{"field":"@message","value":{quoted}}]`,
		between: ",", tail: `],"status":"Complete"}`},
	"filter-log-events": {head: `{"events":[`, each: `{"logStreamName":"s","timestamp":{millis},"message":{quoted}}`, between: ",",
		tail: `],"searchedLogStreams":[]}`},
	"Datadog CSV": {head: "Date,Service,Content\n", each: `"{time}","karpenter",{csv}`},
	"Elasticsearch": {head: `{"took":1,"hits":{"total":{"value":1},"hits":[`,
		each: `{"_id":"1","_source":{"@timestamp":"{time}","log":{quoted}}}`, between: ",", tail: "]}}"},
	"strings": {each: "{quoted}"},
}

var timeInLine = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

func (w wrapper) wrap(lines []string, timeOf func(string) time.Time) string {
	var wrapped []string
	for _, line := range slices.Backward(lines) {
		at := timeOf(line)
		wrapped = append(wrapped, strings.NewReplacer("{line}", line, "{quoted}", quote(line+"\n"), "{csv}", csvQuote(line+"\n"),
			"{time}", at.Format(time.RFC3339Nano), "{utc}", at.Format(time.DateTime+".000"), "{local}",
			at.Add(330*time.Minute).Format(time.DateTime+".000"),
			"{nanos}", fmt.Sprint(at.UnixNano()), "{millis}", fmt.Sprint(at.UnixMilli())).Replace(w.each))
	}
	return w.head + strings.Join(wrapped, w.between+"\n") + "\n" + w.tail
}

func linesOf(t testing.TB, path, prefix string) []string {
	content := regexp.MustCompile(`(?m)^`+prefix).ReplaceAllString(sample(t, path), "")
	return strings.Split(strings.TrimSpace(content), "\n")
}

func timeIn(line string) time.Time {
	at, _ := time.Parse(time.RFC3339, timeInLine.FindString(line))
	return at
}

func TestWrappedLogsNewestFirst(t *testing.T) {
	klogTime := func(line string) time.Time {
		at, _ := time.Parse("2006 0102 15:04:05.000000", "2025 "+line[1:21])
		return at
	}
	spot := sample(t, "report-06-spot-shutdown-before-drain/karpenter.log")
	for format, log := range map[string]struct {
		lines  []string
		timeOf func(string) time.Time
	}{
		"JSON":    {linesOf(t, "report-01-multi-node-consolidation/karpenter.log", ""), timeIn},
		"console": {linesOf(t, "report-02-console-log-leaked-lease/karpenter.log", `\S+ `), timeIn},
		"klog":    {linesOf(t, "report-06-spot-shutdown-before-drain/kubelet.log", `.*?\]: `)[:16], klogTime},
		"audit":   {linesOf(t, "files-audit-log/audit.jsonl.gz", "")[60:110], timeIn},
	} {
		want := newAudit().of(t, spot, strings.Join(log.lines, "\n")).stories()
		require.NotEqual(t, want, newAudit().of(t, spot).stories())
		for name, w := range wrappers {
			t.Run(format+"/"+name, func(t *testing.T) {
				assert.Equal(t, want, newAudit().of(t, spot, w.wrap(log.lines, log.timeOf)).stories())
			})
		}
	}
}

func TestKarpenterLogsAsPeopleChangeThem(t *testing.T) {
	lines := linesOf(t, "report-01-multi-node-consolidation/karpenter.log", "")
	want := newAudit().of(t, strings.Join(lines, "\n")).stories()
	head := regexp.MustCompile(`^{"level":"(\w+)","time":"(.*?)","logger":"(.*?)","message":"(.*?)",`)
	for name, change := range map[string]func(string) string{
		"pretty-printed":    pretty,
		"only outer time":   func(l string) string { return head.ReplaceAllString(l, "$2\t{\"message\":\"$4\",") },
		"console in colour": func(l string) string { return head.ReplaceAllString(l, "$2\t\x1b[34m$1\x1b[0m\t$3\tx/y.go:12\t$4\t{") },
		"console in spaces": func(l string) string { return head.ReplaceAllString(l, "$2    $1    $3    $4    {") },
		"masked by hand":    func(l string) string { return strings.ReplaceAll(l, `"cfc64ea"`, "<redacted>") },
		"parsed by a shipper": func(l string) string {
			return `{"time":"` + timeIn(l).Format(time.RFC3339) + `","log_processed":` + l + `,"kubernetes":{"host":"other"}}`
		},
		"keys sorted": func(l string) string {
			var fields map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(l), &fields))
			sorted, _ := json.Marshal(fields)
			return string(sorted)
		},
	} {
		t.Run(name, func(t *testing.T) {
			var changed []string
			for _, line := range lines {
				changed = append(changed, change(line))
			}
			a := newAudit().of(t, strings.Join(changed, "\n"))
			assert.Equal(t, want, a.stories())
			assert.Empty(t, a.skipped)
		})
	}
	assert.Equal(t, want, newAudit().of(t, strings.Join(lines, "")).stories(), "with its newlines lost")
}

func TestDumpsInEveryForm(t *testing.T) {
	content := sample(t, "report-06-spot-shutdown-before-drain/events.json")
	want := newAudit().of(t, content).stories()
	var list struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(content), &list))
	asYAML := func(text string) string {
		document, err := yaml.JSONToYAML([]byte(text))
		require.NoError(t, err)
		return string(document)
	}
	newAPI := strings.NewReplacer(`"involvedObject"`, `"regarding"`, `"message"`, `"note"`, `"source"`, `"deprecatedSource"`,
		`"firstTimestamp"`, `"deprecatedFirstTimestamp"`, `"lastTimestamp"`, `"deprecatedLastTimestamp"`, `"count"`, `"deprecatedCount"`)
	for name, form := range map[string]func(item string) string{
		"objects":            func(item string) string { return item + "\n" },
		"events.k8s.io":      newAPI.Replace,
		"events.k8s.io YAML": func(item string) string { return "---\naction: x\n" + asYAML(newAPI.Replace(item)) },
		"documents":          func(item string) string { return asYAML(item) + "---\n" },
		"joined documents":   asYAML,
		"YAML sequence":      func(item string) string { return asYAML("[" + item + "]") },
		"watch events":       func(item string) string { return `{"type":"ADDED","object":` + item + "}\n" },
		"watch events YAML":  func(item string) string { return asYAML(`{"type":"ADDED","object":`+item+"}") + "---\n" },
		"eventrouter":        func(item string) string { return `{"verb":"ADDED","event":` + item + "}\n" },
	} {
		t.Run(name, func(t *testing.T) {
			var text string
			for _, item := range list.Items {
				text += form(string(item))
			}
			a := newAudit().of(t, text)
			assert.Equal(t, want, a.stories())
			assert.Empty(t, a.skipped)
		})
	}
	var compact bytes.Buffer
	require.NoError(t, json.Compact(&compact, []byte(strings.ReplaceAll(content, `"kind": "Event",`, ""))))
	assert.Equal(t, want, newAudit().of(t, compact.String()).stories(), "on one line, as the API serves it")
}

func TestConsoleLogFromASpreadsheet(t *testing.T) {
	log := sample(t, "report-02-console-log-leaked-lease/karpenter.log")
	var cells strings.Builder
	for line := range strings.Lines(log) {
		if head, fields, has := strings.Cut(strings.TrimSpace(line), "\t{"); has {
			line = head + "\t\"{" + strings.ReplaceAll(fields, `"`, `""`) + "\"\n"
		}
		cells.WriteString(line)
	}
	require.NotEqual(t, log, cells.String())
	assert.Equal(t, newAudit().of(t, log).stories(), newAudit().of(t, cells.String()).stories())
}

func TestEventAboutAKindInAnotherCase(t *testing.T) {
	events := sample(t, "report-14-autoscaler-manual-and-lost/events.yaml")
	lower := strings.ReplaceAll(events, "kind: Node", "kind: node")
	require.NotEqual(t, events, lower)
	assert.Equal(t, newAudit().of(t, events).stories(), newAudit().of(t, lower).stories())
}

func TestJournalOfSeveralHosts(t *testing.T) {
	var journal strings.Builder
	for _, host := range []string{"a", "aa", "a", "b"} {
		journal.WriteString("2025-03-11T16:20:07+0000 " + host + " kubelet[7]: I0311 16:20:07.000000 7 nodeshutdown_manager_linux.go:1] " +
			`"Shutdown manager processing shutdown event"` + "\n")
	}
	var nodes []string
	for _, o := range newAudit().of(t, journal.String()).obituaries {
		nodes = append(nodes, o.Name())
	}
	assert.Equal(t, []string{"a", "aa", "b"}, nodes)
}
