package evidence

import (
	"cmp"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// The keys of Fluent Bit, Docker, the journal, Loki, Grafana, CloudWatch, Cloud Logging, Azure
// Monitor, Datadog, Elasticsearch, Splunk and eventrouter.
var (
	contentKeys = []string{"log", "@message", "message", "line", "textPayload", "content", "body", "msg", "_raw",
		"jsonPayload", "log_processed", "data", "_source", "properties", "attributes", "event", "result"}
	timeKeys = []string{"time", "@timestamp", "timestamp", "__REALTIME_TIMESTAMP", "stime", "tsNs", "ts", "date", "_time", "TimeGenerated"}
	hostKeys = []string{"node_name", "nodename", "_HOSTNAME", "hostname", "host", "node"}
)

// readEnvelope reads a log shipper's or a log store's record of a line.
func (f *file) readEnvelope(r record, from origin) error {
	content := r.get(contentKeys...)
	if content == nil {
		return errNoShape
	}
	from.stamp = stampIn(r).within(from.stamp)
	// A shipper's host is the subject of a kubelet's lines alone, and only they look at it.
	from.host, from.program = cmp.Or(hostIn(r), from.host), cmp.Or(r.text("SYSLOG_IDENTIFIER", "_COMM", "systemd_unit"), from.program)
	switch content[0] {
	case '"':
		content = loosejson.Text(content)
	case '[': // how the journal writes a message with colour codes
		content = bytesOf(content)
	}
	f.unwrap(content, from)
	return nil
}

// readCloudWatchMessage prefers the whole line to the fields that a query picked from it.
func (f *file) readCloudWatchMessage(r record, from origin) error {
	if !r.has("@message") {
		return errNoShape
	}
	return f.readEnvelope(r, from)
}

func stampIn(r record) stamp {
	var found stamp
	for _, key := range timeKeys {
		if value := r.get(key); value != nil && !found.zoned {
			at := parseStamp(loosejson.Text(value))
			at.zoned = at.zoned || key == "@timestamp" && !at.IsZero() && at.fault == nil // CloudWatch's is UTC
			found = found.within(at)
		}
	}
	return found
}

func hostIn(r record) string { return r.text(hostKeys...) }

func bytesOf(array []byte) []byte {
	var text []byte
	for number := range loosejson.Elements(array) {
		var b byte
		for _, digit := range number {
			b = 10*b + digit - '0'
		}
		text = append(text, b)
	}
	return text
}
