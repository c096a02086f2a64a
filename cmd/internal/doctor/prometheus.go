package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

// prometheusServices are the labels of the operator's Service, and of that of the community's chart.
var prometheusServices = []string{"operated-prometheus=true", "app.kubernetes.io/name=prometheus,app.kubernetes.io/component=server"}

// prometheus uses the client library's types, and not its calls: they POST, which through the API server takes more permission.
type prometheus struct {
	*server
	// ours has one series for each replica of this installation that it has.
	ours model.Vector
	// others counts the replicas of other installations.
	others  int
	targets func() ([]promv1.ActiveTarget, error)
	config  func() (prometheusConfig, error)
}

type prometheusConfig struct {
	Global struct {
		ExternalLabels model.LabelSet `json:"external_labels"`
	}
	Alerting struct {
		Relabelings []relabeling `json:"alert_relabel_configs"`
	}
	Scrapes []scrapeConfig `json:"scrape_configs"`
}

type relabeling struct {
	TargetLabel model.LabelName `json:"target_label"`
}

type scrapeConfig struct {
	Name        string `json:"job_name"`
	HonorLabels bool   `json:"honor_labels"`
}

func ask[T any](ctx context.Context, p *prometheus, endpoint string, parameters url.Values) (T, error) {
	reply, err := getJSON[struct {
		Status string
		Data   T
	}](ctx, p.server, "api/v1/"+endpoint, parameters)
	if err == nil && reply.Status != "success" {
		err = errors.New(p.name + " answers, but is another kind of server")
	}
	return reply.Data, err
}

func (p *prometheus) query(ctx context.Context, expression string) (model.Vector, error) {
	data, err := ask[struct{ Result model.Vector }](ctx, p, "query", url.Values{"query": {expression}})
	return data.Result, err
}

func (e *exam) openPrometheus(ctx context.Context) (p *prometheus, err error) {
	var found string
	if e.Prometheus.URL == "" {
		if found, err = e.findPrometheus(ctx); err != nil {
			return nil, err
		}
	}
	p = &prometheus{}
	if p.server, err = e.reach(ctx, e.Prometheus, found); err != nil {
		return nil, err
	}
	if p.ours, err = p.query(ctx, metric.WatchesCurrent.Name); err != nil {
		return nil, err
	}
	all := len(p.ours)
	p.ours = slices.DeleteFunc(p.ours, func(s *model.Sample) bool { return e.isAnothers(model.LabelSet(s.Metric)) })
	p.others = all - len(p.ours)
	p.targets = sync.OnceValues(func() ([]promv1.ActiveTarget, error) {
		targets, err := ask[promv1.TargetsResult](ctx, p, "targets", url.Values{"state": {"active"}})
		return targets.Active, err
	})
	p.config = sync.OnceValues(func() (config prometheusConfig, err error) {
		text, err := ask[promv1.ConfigResult](ctx, p, "status/config", nil)
		if err == nil && yaml.Unmarshal([]byte(text.YAML), &config) != nil { // the error would quote it
			err = errors.New(p.name + " shows a configuration that is not Prometheus's")
		}
		return config, err
	})
	return p, nil
}

func (e *exam) findPrometheus(ctx context.Context) (address string, err error) {
	var names []string
	for _, selector := range prometheusServices {
		services, err := e.client.CoreV1().Services("").List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return "", fmt.Errorf("the Services cannot be listed (%s)", clause(err.Error()))
		}
		for _, s := range services.Items {
			isWeb := func(p corev1.ServicePort) bool { return p.Name == "http" || strings.HasSuffix(p.Name, "web") }
			if i := slices.IndexFunc(s.Spec.Ports, isWeb); i >= 0 {
				names = append(names, s.Namespace+"/"+s.Name)
				address = fmt.Sprintf("http://%s.%s.svc:%d", s.Name, s.Namespace, s.Spec.Ports[i].Port)
			}
		}
	}
	switch len(names) {
	case 0:
		return "", errors.New("none was found in the cluster")
	case 1:
		return address, nil
	}
	return "", fmt.Errorf("the cluster has several (%s)", phrase.SomeOf(names))
}

// isAnothers keeps another cluster's nodeobit, or a pod that is gone, from passing for this one in a shared Prometheus.
func (e *exam) isAnothers(labels model.LabelSet) bool {
	pods, err := e.pods()
	if pod := string(labels["pod"]); pod != "" && err == nil {
		return !slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Name == pod })
	}
	cluster, ours := string(labels["cluster"]), e.scope()["cluster"]
	return cluster != "" && ours != "" && !hasReference(string(ours)) && cluster != string(ours)
}

func (e *exam) noPrometheus(err error) Result {
	result := unknown("Prometheus could not be asked: %s.", err)
	if e.Prometheus.URL != "" {
		return result.fix("Check that Prometheus runs at the address in --prometheus-url. If it needs credentials, pass --prometheus-config.")
	}
	return result.fix("Pass --prometheus-url, with --prometheus-config if it needs credentials. " +
		"If you have no Prometheus, pass --skip scrape,honor-labels,rules.")
}
