//go:build unix

package report

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/cmd/internal/growth"
	"github.com/nodeobit/nodeobit/cmd/internal/redact"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// cutShort is a drifted node that shuts down on its pods, so that findings name each of them.
func cutShort(node string, start time.Duration, pods int) rules.Obituary {
	s := story.Named(node).At(start)
	for i := range pods {
		s.Pod(fmt.Sprint(node, "-web-", i), story.Grace(600), story.OwnedBy("ReplicaSet", fmt.Sprint("web", i)))
	}
	s.At(start + time.Minute).Choose("Drifted").Delete()
	for i := range pods {
		s.Evict(fmt.Sprint(node, "-web-", i))
	}
	s.At(start + 2*time.Minute).ShutDown()
	for i := range pods {
		s.Kill(fmt.Sprint(node, "-web-", i), true)
	}
	return judged(s.At(start + 3*time.Minute).Gone().At(start + time.Hour))
}

func wave(nodes int) []rules.Obituary {
	all := make([]rules.Obituary, nodes)
	for i := range all {
		all[i] = cutShort(fmt.Sprint("ip-", i), 0, 3)
	}
	return all
}

// reusedName is one chain, in which each node is replaced by its namesake.
func reusedName(times int) []rules.Obituary {
	all := make([]rules.Obituary, times)
	for i := range all {
		all[i] = cutShort("worker", time.Duration(i)*10*time.Minute, 3)
		all[i].Claim, all[i].Replacements = fmt.Sprint("claim-", i), []string{fmt.Sprint("claim-", i+1)}
	}
	return all
}

func fullNode(pods int) []rules.Obituary { return []rules.Obituary{cutShort("worker", 0, pods)} }

func BenchmarkGrowthOfReports(b *testing.B) {
	for _, shape := range []struct {
		name string
		size int
		make func(int) []rules.Obituary
	}{{"wave", 500, wave}, {"reused-name", 120, reusedName}, {"full-node", 500, fullNode}} {
		b.Run(shape.name, func(b *testing.B) {
			small, large := shape.make(shape.size), shape.make(10*shape.size)
			run := func(name string, work func([]rules.Obituary)) {
				b.Run(name, func(b *testing.B) { growth.Compare(b, func() { work(small) }, func() { work(large) }) })
			}
			for _, f := range formats {
				run(f.name, func(all []rules.Obituary) {
					assert.NoError(b, f.write(io.Discard, Report{Obituaries: all, Full: true}))
				})
			}
			run("redact", func(all []rules.Obituary) {
				contents := redact.Contents{Obituaries: all}
				redact.New(contents, nil).Contents(contents)
			})
		})
	}
}

// crowdedNamespace has that many workloads on one node, each with a budget that blocks.
func crowdedNamespace(workloads int, selector func(app string) metav1.LabelSelector) *story.Story {
	s := story.New().Condition("Drifted", metav1.ConditionTrue, "AMIDrift")
	for i := range workloads {
		app := fmt.Sprint("app", i)
		s.Pod(app, story.OwnedBy("ReplicaSet", app), func(p *corev1.Pod) { p.Labels = map[string]string{"app": app, "team": "shop"} })
		s.Send(watch.Added, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: story.Namespace, Name: app},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: new(selector(app))},
		})
	}
	return s
}

func BenchmarkGrowthOfCheck(b *testing.B) {
	requiring := func(operator metav1.LabelSelectorOperator, key string, values ...string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	for name, selector := range map[string]func(string) metav1.LabelSelector{
		"own-pods": func(app string) metav1.LabelSelector {
			return metav1.LabelSelector{MatchLabels: map[string]string{"app": app, "team": "shop"}}
		},
		"in":        func(app string) metav1.LabelSelector { return requiring("In", "app", app, app+"-canary") },
		"not-in":    func(app string) metav1.LabelSelector { return requiring("NotIn", "app", app) },
		"every-pod": func(string) metav1.LabelSelector { return metav1.LabelSelector{} },
		"no-pod":    func(app string) metav1.LabelSelector { return requiring("NotIn", "team", "shop", app) },
		"no-label":  func(string) metav1.LabelSelector { return requiring("DoesNotExist", "app") },
	} {
		b.Run(name, func(b *testing.B) {
			checking := func(workloads int) func() {
				changes := crowdedNamespace(workloads, selector).Changes
				return func() {
					c := check.NewCluster()
					for _, change := range changes {
						c.Add(change)
					}
					result, err := check.Run(c, check.Scope{}, rules.DefaultSettings())
					require.NoError(b, err)
					require.Equal(b, workloads, result.Pods)
					require.NoError(b, checkText(io.Discard, result))
				}
			}
			growth.Compare(b, checking(500), checking(5000))
		})
	}
}
