package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	podStops = `deletionTimestamp|DisruptionTarget|DELETED|Killing|Evicted|[Ee]viction|Disrupted|"delete"|SyncLoop DELETE`
	podEnded = `"terminated"|"Failed"|DELETED|NodeShutdown|FailedDaemonPod|SuccessfulDelete|[Rr]eject|DeletionByPodGC|finished killing`
	notReady = `"status": ?"(False|Unknown)"|NotReady|NodeStatusUnknown|[Ss]hutting down|Status: True -> (False|Unknown)`
	chosen   = `disrupt(ed|ing|ion)|Disruption|ToBeDeleted`
)

func ready(status string) string {
	return `"type": ?"Ready",[^}]*"status": ?"` + status + `"|"status": ?"` + status + `",[^}]*"type": ?"Ready"`
}

// claims pairs each thing that a rule says with what the line that it cites must have. A $1 stands for what the claim names.
var claims = [][2]string{
	{`^\S+/(\S+) (?:is|was) held by a PodDisruptionBudget`, `$1.*(?i:disruption budget|pdb)|(?i:disruption budget|pdb).*$1|$1.*429`},
	{`held by the PodDisruptionBudget \S+/([\w.-]*\w)`, `$1.*disruptionsAllowed"?: ?0|(?i:disruption budget|pdb).*$1`},
	{`held by the PodDisruptionBudgets \S+/([\w.-]*\w)`, `PodDisruptionBudget.*$1`},
	{`^\S+/(\S+) ha[sd] karpenter.sh/do-not-disrupt`, `$1.*do-not-disrupt|do-not-disrupt.*$1`},
	{`^\S+/(\S+) tolerates the disruption taint`, `$1.*tolerations`},
	{`^\S+/(\S+) was killed by the shutdown`, `$1.*(?i:shutdown)|(?i:shutdown).*$1`},
	{`^\S+/(\S+) (?:was deleted|was stopped|(?:is|was) stopping|(?:is|was) past its grace)`, `$1.*(` + podStops + `)|(` + podStops + `).*$1`},
	{`^\S+/(\S+) was (?:created|on the node)`, `$1`},
	{`^\S+/(\S+) failed for good \((\w+)`, `$1.*$2|$2.*$1`},
	{`^\S+/(\S+) had no pod that served`, `$1.*(` + ready("False") + `|` + podEnded + `)|DELETED.*$1`},
	{`^\S+/(\S+) (?:served again|was back to)`, `$1.*(` + ready("True") + `)`},
	{`^\S+/(\S+): \d+ new pods?, `, `$1-.*(` + podEnded + `|EvictionByEvictionAPI)|(` + podEnded + `).*$1-`},
	{`^its birth began`, `creationTimestamp`},
	{`^the node was created`, `creationTimestamp|(?i:regist|created|launched)`},
	{`^(it|the node) was chosen`, chosen},
	{`^its deletion was requested`, `deletionTimestamp|(?i:delet)|DisruptionTerminating`},
	{`^the drain began`, `exclude-from-external-load-balancers|Drained|(?i:drain)`},
	{`^its termination had begun`, `(?i:terminati|delet)`},
	{`^Karpenter's termination tainted`, `(tainted|cordoned) node.*termination|termination.*(tainted|cordoned) node`},
	{`^the drain finished`, `Drained`},
	{`^the wait for volumes began`, `VolumesDetached|AwaitingVolumeDetachment`},
	{`^the node's deadline`, `nodeclaim-termination-timestamp|TerminationGracePeriodExpiring|termination-timestamp`},
	{`^the terminate call was made`, `InstanceTerminating|TerminateInstances|removed by cluster autoscaler`},
	{`^the cloud said that the instance was terminating`, `InstanceTerminating|shutting-down|InstanceStopping`},
	{`^the reboot call was made`, `(?i:reboot)`},
	{`^the kubelet announced a shutdown`, `(?i:shutting down|shutdown)`},
	{`^Ready turned Unknown`, `Unknown|NodeNotReady`},
	{`^it was not Ready for`, notReady},
	{`^the node was Ready again`, `NodeReady|KubeletReady|"True"|-> True`},
	{`^the Node was gone`, `DELETED|RemovingNode|(?i:deleted|removing)`},
	{`^the Lease had no owner`, `(?i:lease)`},
}

// strict makes the rules that wait for something find it in the cases at hand.
var strict = []string{"--drain-stall", "1s", "--termination-stall", "1s", "--volume-stall", "1s", "--birth-stall", "1s",
	"--short-life", "100h"}

func TestEveryCitationLeadsToALineThatSaysIt(t *testing.T) {
	inputs, err := filepath.Glob("../../../test/testdata/cases/*")
	require.NoError(t, err)
	flaps := story.New().Pod("web")
	for i := range time.Duration(3) {
		flaps.At(i * time.Minute).NotReady().At(i*time.Minute + 20*time.Second).Ready()
	}
	occupied := story.New().Pod("web").At(time.Minute).Choose("Empty").Delete()
	occupied.At(70 * time.Second).Evict("web").Finish("web").Terminate().Gone()
	inputs = append(inputs, recordingFile(t, flaps.Changes), recordingFile(t, occupied.Changes))

	files, cited := citedFiles{}, map[rules.Name]bool{}
	for _, input := range inputs {
		for _, f := range slices.Concat(findingsIn(t, input), findingsIn(t, append(strict, input)...)) {
			for _, e := range f.Evidence {
				if text, isCited := files.at(t, e.Source); isCited {
					cited[f.Rule] = true
					assertBearsOut(t, e, text)
				}
			}
			if f.Rule == rules.WorkloadOutage && strings.Contains(f.Message, "down for") && strings.Contains(input, "harm-") {
				assert.NotZero(t, f.Evidence[0].Source.Line, "%s: %s", input, f.Evidence[0].Text)
			}
		}
	}
	for _, rule := range rules.All() {
		// No line can show that nothing has happened.
		assert.Equal(t, rule.Name != rules.RotationStopped, cited[rule.Name], "whether %s cites a line", rule.Name)
	}
}

func findingsIn(t *testing.T, args ...string) (findings []rules.Finding) {
	t.Helper()
	var report struct {
		Disruptions, Births, Rotations []struct{ Findings []rules.Finding }
	}
	stdout, stderr, _ := invoked(t, append([]string{"nodeobit", "audit", "-o", "json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
	for _, each := range slices.Concat(report.Disruptions, report.Births, report.Rotations) {
		findings = append(findings, each.Findings...)
	}
	return findings
}

func assertBearsOut(t *testing.T, e rules.Evidence, text string) {
	t.Helper()
	for _, claim := range claims {
		if names := regexp.MustCompile(claim[0]).FindStringSubmatch(e.Text); names != nil {
			names = append(names, "", "")
			proof := strings.NewReplacer("$1", regexp.QuoteMeta(names[1]), "$2", regexp.QuoteMeta(names[2])).Replace(claim[1])
			assert.True(t, regexp.MustCompile("(?s)"+proof).MatchString(text), "%q cites %s:%d", e.Text, e.Source.File, e.Source.Line)
			return
		}
	}
	t.Errorf("add to claims what bears out %q, which cites %s:%d", e.Text, e.Source.File, e.Source.Line)
}

// citedFiles has the lines of each file. It has none for a file within an archive.
type citedFiles map[string][]string

// at returns the line and, if an object or a record begins there, the lines that go on with it.
func (files citedFiles) at(t *testing.T, source lifecycle.Source) (text string, isCited bool) {
	t.Helper()
	lines, isRead := files[source.File]
	if content, err := os.ReadFile(source.File); !isRead && err == nil {
		if unzipped, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(unzipped)
			require.NoError(t, err)
		}
		lines = strings.Split(string(content), "\n")
		files[source.File] = lines
	}
	if source.Line == 0 || lines == nil {
		return "", false
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	first, rest := lines[source.Line-1], lines[source.Line:]
	isDocument := regexp.MustCompile(`^(apiVersion|kind|Name):`).MatchString(first)
	end := slices.IndexFunc(append(slices.Clone(rest), "---"), func(line string) bool {
		return line == "---" || !isDocument && indent(line) <= indent(first)
	})
	return first + "\n" + strings.Join(rest[:end], "\n"), true
}
