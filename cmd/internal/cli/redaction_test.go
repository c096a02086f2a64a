package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/redact"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

var (
	jsonString = regexp.MustCompile(`"(\\.|[^"\\])*":?`)
	partOfName = regexp.MustCompile(`[^/,"]+`)
	likeAlias  = regexp.MustCompile(`^[a-z]+-\d+$`)
)

// namesIn lists the names that a cluster's owner chose, in order. A name that is also one of our values cannot be told
// from it in JSON, so it is left as it is.
func namesIn(all []rules.Obituary) []string {
	names := map[string]bool{}
	for _, o := range all {
		found := slices.Concat([]string{o.Node, o.Claim, o.Pool, o.Zone}, o.Replacements)
		for _, p := range o.Pods {
			found = append(found, p.Name, p.Namespace, p.Owner, p.Budget)
			found = slices.Concat(found, strings.Split(p.Overlap.Budget, ","), strings.Split(p.Finalizers, ","))
			found = append(found, strings.Split(p.Former.Finalizers, ",")...)
		}
		for _, v := range o.Volumes {
			found = append(found, v.Name, v.PersistentVolume)
		}
		for _, name := range found {
			names[name] = true
		}
	}
	for _, ours := range []string{"", "default", "kube-system", "karpenter", "spot"} {
		delete(names, ours)
	}
	return slices.Sorted(maps.Keys(names))
}

// redactedWith judges the disruptions again under other names, and writes their redacted report in every format.
func redactedWith(t *testing.T, all []rules.Obituary, newName map[string]string) map[string]string {
	t.Helper()
	var judged []rules.Obituary
	for _, o := range all {
		o.Actions = nil // the verdict makes the withheld ones
		text, err := json.Marshal(o.Disruption)
		require.NoError(t, err)
		renamed := jsonString.ReplaceAllStringFunc(string(text), func(value string) string {
			if strings.HasSuffix(value, ":") {
				return value
			}
			return partOfName.ReplaceAllStringFunc(value, func(part string) string {
				if name, ok := newName[part]; ok {
					return name
				}
				return part
			})
		})
		var d lifecycle.Disruption
		require.NoError(t, json.Unmarshal([]byte(renamed), &d))
		judged = append(judged, rules.Judge(d, rules.DefaultSettings()))
	}
	judged = redact.New(redact.Contents{Obituaries: judged}, nil).Contents(redact.Contents{Obituaries: judged}).Obituaries
	written := map[string]string{}
	for format := range strings.SplitSeq(report.FormatNames(), ", ") {
		write, err := report.Format(format)
		require.NoError(t, err)
		var out strings.Builder
		require.NoError(t, write(&out, report.Report{Obituaries: judged, Full: true}))
		written[format] = out.String()
	}
	return written
}

// oddNames are valid names that read as something else: most are the report's own words, counts and durations.
func oddNames(text string) []string {
	words := wordsOf(text + " 0 1 2 007 48151623 123456789012 1e3 5m 1h30m 10d 1.29 v1 v1.30.2 2025-03-11 10.0.0.1 null true " +
		"audit metrics kubelet nodeobit kured spot do-not-disrupt orion payments")
	for _, cause := range lifecycle.Causes() {
		words[string(cause)] = true
	}
	maps.DeleteFunc(words, func(word string, _ bool) bool {
		inEveryCluster := slices.Contains([]string{"default", "kube-system", "kube-node-lease", "karpenter.sh"}, word)
		return inEveryCluster || likeAlias.MatchString(word) || len(validation.IsDNS1123Subdomain(word)) > 0
	})
	return slices.Sorted(maps.Keys(words))
}

func isHiddenID(all []rules.Obituary, name string) bool {
	return slices.ContainsFunc(all, func(o rules.Obituary) bool {
		isStamp := slices.ContainsFunc(o.Facts, func(f lifecycle.Fact) bool { return f.Stamp == name })
		return isStamp || slices.Contains(strings.Split(o.ProviderID, "/"), name)
	})
}

// If no choice of names changes a byte of the report, then no name is in it, and no word of ours was taken for one.
func TestARedactedReportDoesNotDependOnTheNames(t *testing.T) {
	var folders []string
	for _, file := range evidenceOf(t, "*") {
		folders = append(folders, filepath.Base(filepath.Dir(file)))
	}
	for _, folder := range slices.Compact(folders) {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			requireNamesDoNotMatter(t, reportOf(t, evidenceOf(t, folder)...).Disruptions)
		})
	}
	t.Run("names that stand alone", func(t *testing.T) {
		t.Parallel()
		finalized := func(p *corev1.Pod) { p.Finalizers = []string{"keep-a", "keep-b"} }
		blocked := story.Named("worker").Pod("web").Pod("db", finalized)
		for _, name := range []string{"budget-a", "budget-b", "budget-c"} {
			blocked.Send(watch.Added, &policyv1.PodDisruptionBudget{
				ObjectMeta: metav1.ObjectMeta{Namespace: story.Namespace, Name: name},
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
			})
		}
		blocked.Choose("Drifted").Delete().Evict("db").At(time.Hour)
		o := rules.Judge(blocked.Disruptions()[0], rules.DefaultSettings())
		require.Contains(t, fmt.Sprint(o.Findings), "budget-a, budget-b, budget-c")
		require.Contains(t, fmt.Sprint(o.Findings), "keep-a,keep-b")
		requireNamesDoNotMatter(t, []rules.Obituary{o})
	})
}

func requireNamesDoNotMatter(t *testing.T, all []rules.Obituary) {
	t.Helper()
	names, want := namesIn(all), redactedWith(t, all, nil)
	// A name that equals a hidden stamp or ID shares its alias, which changes the report but shows neither.
	odd := slices.DeleteFunc(oddNames(want["text"]), func(name string) bool { return isHiddenID(all, name) })
	require.GreaterOrEqual(t, len(odd), len(names))
	random := rand.New(rand.NewPCG(12, 0))
	for range 4 {
		random.Shuffle(len(odd), func(i, j int) { odd[i], odd[j] = odd[j], odd[i] })
		newName := map[string]string{}
		for i, name := range slices.Sorted(slices.Values(odd[:len(names)])) { // in order, as sentences list them
			newName[names[i]] = name
		}
		got := redactedWith(t, all, newName)
		for format := range want {
			require.Equal(t, want[format], got[format], "-o %s, with %v. After new wording, run make generate", format, newName)
		}
	}
}
