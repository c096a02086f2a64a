package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

const fixCollector = "Check that the collector runs, and that the chart's values otlp.endpoint and otlp.protocol fit it: " +
	"http/protobuf is usually on port 4318, and grpc on 4317."

// checkCollector cannot rely on nodeobit's own counts alone: it sends nothing until a node comes or goes.
func (e *exam) checkCollector(ctx context.Context) Result {
	if e.tracesAreOff() {
		return skipped("No collector is set, so no traces are sent.")
	}
	leader := e.leader()
	waiting, sent := leader.sum(metric.TracesWaiting), leader.sum(metric.TracesSent)+leader.sum(metric.BirthTraces, "sent")
	isFailing := waiting > 0 && leader.sum(metric.TraceFailures) > 0
	name, err := e.probeCollector(ctx)
	switch {
	case isBroken(err):
		return failed("Traces cannot be delivered: %s.", err).fix(fixCollector)
	case errors.Is(err, errWantsCredentials) && !e.mayHaveOTLPCredentials():
		return failed("Traces cannot be delivered: %s, and nodeobit has none.", err).
			fix("Put the headers in a Secret, and name it in the chart's value otlp.headersSecret.name.")
	case isFailing:
		return failed("nodeobit's requests to the collector fail, and it still has %s to send.", phrase.Count(waiting, "trace")).
			fix("Read the error with %s. %s", e.logsCommand(), fixCollector)
	case leader.sum(metric.TracesDropped, "rejected") > 0:
		return failed("The collector has refused spans since the leader started, and they are lost.").
			fix("Read its reason with %s. A restart of nodeobit clears this result.", e.logsCommand())
	case err == nil:
		return passed("The collector accepts an empty OTLP request at %s.", name)
	case sent > 0 && !errors.Is(err, errUnreachable): // if it cannot be reached, it may have stopped since
		return passed("The collector has accepted %s from the leader.", phrase.Count(sent, "trace"))
	}
	return unknown("The collector could not be asked: %s.", err).fix("%s", howToAsk(err))
}

func howToAsk(err error) string {
	const (
		byAddress = "Pass --collector-url with an address that this machine can reach, such as one from `kubectl port-forward`."
		byWaiting = "Run this command again after a node has come or gone, when nodeobit has sent a trace."
	)
	switch {
	case errors.Is(err, errWantsCredentials):
		return byWaiting
	case errors.Is(err, errUnreachable):
		return "Check that the collector runs. " + byAddress
	}
	return byAddress + " Or try again when nodeobit has sent a trace."
}

func (e *exam) tracesAreOff() bool {
	exporter := e.variable("OTEL_TRACES_EXPORTER")
	if strings.EqualFold(e.variable("OTEL_SDK_DISABLED").value, "true") || strings.EqualFold(exporter.value, "none") {
		return true
	}
	return !exporter.isSet() && !e.otlp("ENDPOINT").isSet() && len(e.container.EnvFrom) == 0
}

func (e *exam) mayHaveOTLPCredentials() bool {
	return e.otlp("HEADERS").isSet() || e.otlp("CLIENT_CERTIFICATE").isSet() || len(e.container.EnvFrom) > 0 ||
		strings.Contains(e.otlp("ENDPOINT").value, "@") || e.Collector.URL != ""
}

// probeCollector sends a request with no spans, which OTLP allows, and which stores nothing.
func (e *exam) probeCollector(ctx context.Context) (name string, err error) {
	endpoint := e.otlp("ENDPOINT")
	if e.Collector.URL == "" && (endpoint.isHidden || !endpoint.isSet()) {
		return "", errors.New("its address is not written in the Deployment")
	}
	collector, err := e.reach(ctx, e.Collector, endpoint.value)
	if err != nil {
		return "", err
	}
	path := "v1/traces"
	if e.Collector.URL == "" && strings.Contains(endpoint.name, "_TRACES_") { // that variable has the whole path
		path = ""
	}
	if e.otlp("PROTOCOL").value == "grpc" {
		return collector.name, collector.exportOverGRPC(ctx)
	}
	err = collector.exportOverHTTP(ctx, path)
	if errors.Is(err, errNotHTTP) && !e.otlp("PROTOCOL").isHidden {
		err = broken(fmt.Sprint(err, ", but nodeobit sends http/protobuf"))
	}
	return collector.name, err
}
