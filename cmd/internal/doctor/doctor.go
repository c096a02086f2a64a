// Package doctor tells whether an installation works, and what to change if not. It runs on a person's machine, and
// changes nothing in the cluster. Each check is one file, listed in [checks].
//
// No result quotes a URL, a header or the value of a variable: any of them can hold a password. It may name a host.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/deploy"
	"github.com/nodeobit/nodeobit/internal/apiclient"
)

// requestTimeout is for each request. A firewall that drops packets makes one take all of it.
const requestTimeout = 10 * time.Second

type check struct {
	name string
	run  func(*exam, context.Context) Result
}

var checks = []check{
	{"pods", (*exam).checkPods},
	{"leader", (*exam).checkLeader},
	{"permissions", (*exam).checkPermissions},
	{"crds", (*exam).checkCRDs},
	{"webhook", (*exam).checkWebhook},
	{"pause", (*exam).checkPause},
	{"collector", (*exam).checkCollector},
	{"scrape", (*exam).checkScrape},
	{"honor-labels", (*exam).checkHonorLabels},
	{"rules", (*exam).checkRules},
	{"silences", (*exam).checkSilences},
	{"silence-scope", (*exam).checkSilenceScope},
}

// Names lists the checks, in the order of the report.
func Names() (names []string) {
	for _, c := range checks {
		names = append(names, c.name)
	}
	return names
}

// Options say where to look. Only Cluster and ReadArguments are required.
type Options struct {
	Cluster *rest.Config
	// Namespace is nodeobit's. Without one, all are searched, or else ContextNamespace if that is not allowed.
	Namespace, ContextNamespace string
	// ReadArguments reads the command line of the installation's container.
	ReadArguments func([]string) (Settings, error)
	// These win over what is found in the cluster.
	Prometheus, Alertmanager, Collector Address
	// Skip names the checks to leave out.
	Skip []string
}

// exam has what several checks need. Each function asks the cluster once.
type exam struct {
	Options
	*installation
	client apiclient.Interface

	livingLeader func() (string, error)
	leader       func() metrics
	prometheus   func() (*prometheus, error)
	alertmanager func() ([]alert, error)
}

// Run makes the checks. An error means that not even the installation could be looked for.
func Run(ctx context.Context, options Options) (Report, error) {
	if err := options.validate(); err != nil {
		return Report{}, err
	}
	options.Cluster = rest.CopyConfig(options.Cluster)
	options.Cluster.Timeout, options.Cluster.WarningHandler = requestTimeout, rest.NoWarnings{}
	client, err := apiclient.New(options.Cluster)
	if err != nil {
		return Report{}, err
	}
	e := &exam{Options: options, client: client}
	var report Report
	if report.DoctorVersion, err = deploy.Version(); err != nil {
		return Report{}, err
	}
	if e.installation, err = e.findInstallation(ctx); err != nil {
		return Report{}, err
	}
	if e.installation == nil {
		report.Results = []Result{notInstalled(options.Namespace)}
		return report, nil
	}
	report.Namespace, report.Version = e.namespace(), e.deployment.Labels[versionLabel]
	e.livingLeader = sync.OnceValues(func() (string, error) { return e.awaitRenewal(ctx) })
	e.leader = sync.OnceValue(func() metrics { return e.readLeader(ctx) })
	e.prometheus = sync.OnceValues(func() (*prometheus, error) { return e.openPrometheus(ctx) })
	e.alertmanager = sync.OnceValues(func() ([]alert, error) { return e.readAlerts(ctx) })
	report.Results = e.runChecks(ctx)
	return report, nil
}

// runChecks runs them side by side, so that the timeouts of unreachable servers do not add up.
func (e *exam) runChecks(ctx context.Context) []Result {
	results := make([]Result, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() {
			results[i] = skipped("You left this check out with --skip.")
			if !slices.Contains(e.Skip, c.name) {
				results[i] = c.run(e, ctx)
			}
			results[i].Check = c.name
		})
	}
	running.Wait()
	return results
}

func (o Options) validate() error {
	for _, name := range o.Skip {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("--skip: %q is not one of %s", name, strings.Join(Names(), ", "))
		}
	}
	for _, address := range []Address{o.Prometheus, o.Alertmanager, o.Collector} {
		if err := address.validate(); err != nil {
			return err
		}
	}
	return nil
}
