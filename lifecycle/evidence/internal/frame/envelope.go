package frame

import (
	"cmp"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// The keys of Fluent Bit, Docker, the journal, Loki, Grafana, CloudWatch, Cloud Logging, Azure
// Monitor, Datadog, Elasticsearch, Splunk and eventrouter.
var (
	contentKeys = []string{"log", "@message", "message", "line", "textPayload", "content", "body", "msg", "_raw",
		"jsonPayload", "log_processed", "data", "_source", "properties", "attributes", "event", "result", "CloudTrailEvent"}
	timeKeys = []string{"time", "@timestamp", "timestamp", "__REALTIME_TIMESTAMP", "stime", "tsNs", "ts", "date", "_time", "TimeGenerated"}
	hostKeys = []string{"node_name", "nodename", "_HOSTNAME", "hostname", "host", "node"}
)

// readEnvelope reads a log shipper's or a log store's entry of a line.
func (s *scanner) readEnvelope(entry Entry, from Origin) error {
	content := entry.Get(contentKeys...)
	if content == nil {
		return errUnknownJSON
	}
	from.Stamp = entry.Stamp().Within(from.Stamp)
	// A shipper's host is the subject of a kubelet's lines alone, and only they look at it.
	from.Host = cmp.Or(entry.host(), from.Host)
	from.Program = cmp.Or(entry.Text("SYSLOG_IDENTIFIER", "_COMM", "systemd_unit"), from.Program)
	if labels := entry.Get("fields", "labels"); labels != nil {
		from.Namespace = cmp.Or(string(loosejson.Text(loosejson.Member(labels, "namespace"))), from.Namespace)
	}
	switch content[0] {
	case '"':
		content = loosejson.Text(content)
	case '[': // how the journal writes a message with colour codes
		content = bytesOf(content)
	}
	s.unwrap(content, from)
	return nil
}

// rejoined undoes what Datadog does to a line of JSON: it keeps the message beside the line's other fields, not among them.
func rejoined(entry Entry) []byte {
	fields := entry.Get("attributes")
	if fields == nil || fields[0] != '{' || !entry.Has("message") || !entry.Has("service", "tags", "status") {
		return nil
	}
	message := entry.Get("message")
	if head := message[:min(len(message), longestPrefix)]; klogStart(head) >= 0 || JSONStart(head) >= 0 { // it is a whole line
		return nil
	}
	pairs := [][]byte{pairOf("message", message)}
	for _, m := range entryOf(fields, nil).Members {
		pairs = append(pairs, pairOf(string(m.Key), m.Value))
	}
	return objectOf(pairs)
}

// Stamp is the time that the entry has under one of the usual keys.
func (e Entry) Stamp() stamp.Stamp {
	var found stamp.Stamp
	for _, key := range timeKeys {
		if value := e.Get(key); value != nil && !found.Zoned {
			at := stamp.Parse(loosejson.Text(value))
			at.Zoned = at.Zoned || key == "@timestamp" && !at.IsZero() && at.Fault == nil // CloudWatch's is UTC
			found = found.Within(at)
		}
	}
	return found
}

func (e Entry) host() string { return e.Text(hostKeys...) }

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
