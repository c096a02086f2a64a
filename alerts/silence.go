package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/nodeobit/nodeobit/alerts/internal/alertmanager"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// TraceIDPlaceholder stands for the trace ID in [SilenceOptions.TraceURL].
const TraceIDPlaceholder = "{trace_id}"

// mostSilencedPods bounds a silence's size. The newest pods are kept.
const mostSilencedPods = 200

// Alertmanager says where silences go, and which cluster's alerts they are for.
type Alertmanager struct {
	URL string
	// ConfigFile names a Prometheus http_config: authentication, TLS, headers and proxy.
	ConfigFile string
	// Cluster names the cluster. It may be empty.
	Cluster string
	// Scope has the labels that this cluster's alerts have. The default is cluster=Cluster, which for no name
	// matches only the alerts that have no such label.
	Scope map[string]string
}

// owner tells this cluster's silences from all others.
type owner struct {
	name  string
	scope []alertmanager.Matcher
}

// RequiredLabels are those that a silence requires of an alert. An empty value requires that the alert lacks the label.
func (a Alertmanager) RequiredLabels() map[string]string {
	if len(a.Scope) == 0 {
		return map[string]string{"cluster": a.Cluster}
	}
	return a.Scope
}

func (a Alertmanager) connect() (*alertmanager.Client, owner, error) {
	us, scope := owner{name: strings.TrimSuffix("nodeobit/"+a.Cluster, "/")}, a.RequiredLabels()
	for _, label := range slices.Sorted(maps.Keys(scope)) {
		if !model.LegacyValidation.IsValidLabelName(label) || slices.Contains([]string{"alertname", "node", "namespace", "pod"}, label) {
			return nil, us, fmt.Errorf("%q is not a label that can tell clusters apart", label)
		}
		us.scope = append(us.scope, equal(label, scope[label]))
	}
	client, err := alertmanager.New(a.URL, a.ConfigFile)
	return client, us, err
}

// list returns our silences that have not expired. The server's filter only saves bytes: not every one applies it.
func (us owner) list(ctx context.Context, client *alertmanager.Client) ([]alertmanager.Silence, error) {
	all, err := client.List(ctx, us.scope)
	return slices.DeleteFunc(all, func(s alertmanager.Silence) bool {
		lacks := func(m alertmanager.Matcher) bool { return !slices.Contains(s.Matchers, m) }
		return s.CreatedBy != us.name || slices.ContainsFunc(us.scope, lacks)
	}), err
}

// ExpireSilences ends every silence that nodeobit made for the cluster, and returns what each was for.
// A dry run only lists them.
func ExpireSilences(ctx context.Context, a Alertmanager, dryRun bool) (subjects []string, err error) {
	client, us, err := a.connect()
	if err != nil {
		return nil, err
	}
	ours, err := us.list(ctx, client)
	if err != nil {
		return nil, err
	}
	for _, s := range ours {
		if !dryRun {
			if failed := client.Expire(ctx, s.ID); failed != nil {
				err = errors.Join(err, failed)
				continue
			}
		}
		subjects = append(subjects, subjectOf(s))
	}
	slices.Sort(subjects)
	return subjects, err
}

// subjectOf is the start of the comment, which is how a restarted nodeobit knows a silence again.
func subjectOf(s alertmanager.Silence) string {
	subject, _, _ := strings.Cut(s.Comment, ": ")
	return subject
}

// due is a silence that should exist.
type due struct {
	alertmanager.Silence
	traceID string
	// record adds the silence to that trace.
	record func(lifecycle.Action)
	// until is when it must have ended.
	until time.Time
}

// silence is nil if no alert may be silenced.
func (s *Silencer) silence(d due, subject, reason string, alertNames []string, matchers ...alertmanager.Matcher) []due {
	if len(alertNames) == 0 {
		return nil
	}
	trace := strings.ReplaceAll(cmp.Or(s.options.TraceURL, TraceIDPlaceholder), TraceIDPlaceholder, d.traceID)
	d.Silence = alertmanager.Silence{
		CreatedBy: s.us.name,
		Matchers:  slices.Concat([]alertmanager.Matcher{oneOf("alertname", alertNames)}, matchers, s.us.scope),
		Comment:   fmt.Sprintf("%s: %s. Trace: %s", subject, reason, trace),
	}
	return []due{d}
}

func (s *Silencer) dueFor(o *rules.Obituary, until time.Time) due {
	return due{traceID: o.TraceID, until: until, record: func(a lifecycle.Action) { s.options.Record.NoteAction(o, a) }}
}

func (s *Silencer) silenceOfSurge(d surge) []due {
	return s.silence(s.dueFor(d.of, d.until), "Deployment "+d.Key(), "its old pod serves while surge replaces it",
		s.options.DeploymentAlerts, equal("namespace", d.Namespace), equal("deployment", d.Name))
}

// silencesFor returns at most two: one for the node, and one for its DaemonSet pods.
func (s *Silencer) silencesFor(o *rules.Obituary) []due {
	d, reason := s.dueFor(o, o.Symptoms.Until), fmt.Sprintf("planned termination (%s); %s", o.Cause, o.Symptoms.Reason)
	silences := s.silence(d, "node "+o.Node, reason, s.options.NodeAlerts, equal("node", o.Node))
	pods := o.DaemonSetPods()
	var namespaces, names []string
	for _, p := range pods[:min(len(pods), mostSilencedPods)] {
		namespaces, names = append(namespaces, p.Namespace), append(names, p.Pod)
	}
	return append(silences, s.silenceOfPods(d, "node "+o.Node, reason, namespaces, names)...)
}

func (s *Silencer) silenceOfPods(d due, node, reason string, namespaces, names []string) []due {
	if len(names) == 0 {
		return nil
	}
	return s.silence(d, "DaemonSet pods of "+node, reason, s.options.PodAlerts, oneOf("namespace", namespaces), oneOf("pod", names))
}

func equal(label, value string) alertmanager.Matcher {
	return alertmanager.Matcher{Name: label, Value: value, IsEqual: true}
}

func oneOf(label string, values []string) alertmanager.Matcher {
	quoted := slices.Compact(slices.Sorted(slices.Values(values)))
	for i, value := range quoted {
		quoted[i] = regexp.QuoteMeta(value)
	}
	return alertmanager.Matcher{Name: label, Value: strings.Join(quoted, "|"), IsRegex: true, IsEqual: true}
}
