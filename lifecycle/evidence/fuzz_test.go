package evidence_test

import (
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

func fuzz(f *testing.F, seeds []string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(judgedOrRefused)
}

// Pastes are cut, doubled and joined at any byte.
func TestDamagedFilesAreJudgedOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seeds := slices.Concat(karpenterSeeds(t), kubeletSeeds(t), wrapperSeeds(), dumpSeeds(t), auditSeeds(t),
		describeSeeds(t), agedRowSeeds(t), pairsSeeds(t), controllerSeeds(t), cloudSeeds(t))
	slices.Sort(seeds)
	for range 5000 {
		a, b := seeds[random.IntN(len(seeds))], seeds[random.IntN(len(seeds))]
		cut := random.IntN(len(a) + 1)
		glue := []string{"", "\n", `"`, "}", "[", ",", ":", " ", b[random.IntN(len(b)+1):], "\n" + b + "\n"}
		judgedOrRefused(t, a[:cut]+glue[random.IntN(len(glue))]+a[min(len(a), cut+random.IntN(1<<random.IntN(10))):])
	}
}

func judgedOrRefused(t *testing.T, content string) {
	a := newAudit()
	skipped, err := a.Read("file", strings.NewReader(content))
	if len(a.Archived) > 0 { // FuzzArchives has those
		return
	}
	if err != nil && !strings.HasPrefix(content, "\x1f\x8b") {
		require.ErrorIs(t, err, evidence.ErrNothingUsable)
	}
	for _, s := range skipped {
		require.Positive(t, s.FirstLine)
	}
	for _, o := range a.judge().obituaries {
		require.NotEmpty(t, o.Name())
		require.False(t, o.Start.IsZero(), "a disruption with no time: %q", content)
	}
}

func FuzzKarpenterLog(f *testing.F) { fuzz(f, karpenterSeeds(f)) }

func karpenterSeeds(t testing.TB) []string {
	seeds := append(linesOf(t, "report-02-console-log-leaked-lease/karpenter.log", "")[1:8], chosen(0, "empty")+removal(1, 9),
		pretty(chosen(0, "drifted")))
	return append(seeds, linesOf(t, "report-01-multi-node-consolidation/karpenter.log", "")[6:8]...)
}

func FuzzKubeletLog(f *testing.F) { fuzz(f, kubeletSeeds(f)) }

func kubeletSeeds(t testing.TB) []string {
	return append(linesOf(t, "report-06-spot-shutdown-before-drain/kubelet.log", ""), chosen(0, "empty")+shutdown(9)+killed(9, "db-0"),
		`{"ts":1767225000000.5,"caller":"kubelet/kubelet.go:1","msg":"SyncLoop ADD","v":1,"pods":[{"name":"a","namespace":"b"}]}`)
}

func FuzzWrappersAndTables(f *testing.F) { fuzz(f, wrapperSeeds()) }

func wrapperSeeds() []string {
	seeds := []string{"Last   Object   Reason   Message\n" + stamp(0) + "   node/n   RemovingNode   x\n"}
	for _, w := range wrappers {
		seeds = append(seeds, w.wrap([]string{strings.TrimSpace(chosen(0, "empty"))}, timeIn))
	}
	for _, save := range saved {
		seeds = append(seeds, save(chosen(0, "empty")))
	}
	return seeds
}

func FuzzDumps(f *testing.F) { fuzz(f, dumpSeeds(f)) }

func dumpSeeds(t testing.TB) []string {
	return []string{sample(t, "report-14-autoscaler-manual-and-lost/node.yaml"),
		sample(t, "report-13-node-repair-cloudwatch-csv/events.yaml")[:1500],
		claimDump(condition(9, "Drained", "***")), `{"kind":"EventList","items":[` + onNode(0, "kubelet", "Shutdown", "") + "," +
			onPod(0, "kubelet", "Killing", "Stopping container") + `],"metadata":{}}`}
}

func FuzzAuditLogAndRecording(f *testing.F) { fuzz(f, auditSeeds(f)) }

func auditSeeds(t testing.TB) []string {
	bulk := regexp.MustCompile(`"managedFields":\[.*?}}}(,"subresource":"status")?}\]`)
	recorded := strings.Split(bulk.ReplaceAllString(sample(t, "watch-kubectl-drain/watch.jsonl.gz"), `"managedFields":[]`), "\n")
	return append(recorded[len(recorded)-12:],
		request(0, "alice", "delete", "/api/v1/nodes/n", `,"responseObject":{"kind":"Node","metadata":{"name":"n","finalizers":["a"]}}`),
		request(0, "system:node:n", "patch", "/api/v1/nodes/n/status",
			`,"requestObject":{"spec":{"taints":[]},"status":{"conditions":[{"type":"Ready","status":"False"}]}}`),
		request(1, "bob", "create", "/api/v1/namespaces/a/pods/b/eviction",
			`,"responseStatus":{"code":429,"details":{"causes":[{"message":"The disruption budget c needs"}]}}`))
}

func FuzzDescribe(f *testing.F) { fuzz(f, describeSeeds(f)) }

func describeSeeds(t testing.TB) []string {
	return []string{sample(t, "paste-describe/nodeclaim.txt"), describedNode(silentNode, nodeWentSilent),
		describedNode(drainingNode, karpenterDrains), describedPod(terminatingPod, podEvicted), describedPod(killedPod, "")}
}

func FuzzAgedRows(f *testing.F) { fuzz(f, agedRowSeeds(f)) }

func agedRowSeeds(t testing.TB) []string {
	seeds := []string{sample(t, "paste-ages-table/events.txt"), karpenterDrains, chosen(0, "empty") + removal(1, 9) + takenAndGone}
	return slices.AppendSeq(seeds, maps.Values(agedTables))
}

func FuzzLogfmtAndZerolog(f *testing.F) { fuzz(f, pairsSeeds(f)) }

func pairsSeeds(t testing.TB) []string {
	return append(linesOf(t, "paste-alloy-events/events.log", ""), sample(t, "paste-nth-log/nth.log"),
		sample(t, "paste-kured-log/kured-previous.log"), ownLog)
}

func FuzzControllerLogs(f *testing.F) { fuzz(f, controllerSeeds(f)) }

func controllerSeeds(t testing.TB) []string {
	return append(linesOf(t, "paste-autoscaler-log/cluster-autoscaler.log", ""),
		sample(t, "paste-controller-manager-log/logs-insights-results.csv"))
}

func FuzzCloudRecords(f *testing.F) { fuzz(f, cloudSeeds(f)) }

func cloudSeeds(t testing.TB) []string {
	return []string{sample(t, "paste-aws-records/karpenter.log") + sample(t, "paste-aws-records/cloudtrail.json"),
		sample(t, "paste-gke-audit/audit.json"), sample(t, "paste-datadog/search.json"), sample(t, "paste-azure-kubeevents/query_data.csv"),
		cleanedUp + eventBridge("EC2 Spot Instance Interruption Warning", `"instance-id":"i-1"`)}
}

// An archive can also stop the audit: by a wrong checksum, or at a limit.
func FuzzArchives(f *testing.F) {
	files := []string{"a/karpenter.log", chosen(0, "empty"), "a/kubelet.log.gz", zipped(shutdown(9))}
	for _, seed := range []string{tarOf(files...), zipOf(files...), zipped(tarOf("in.zip", zipOf(files...)))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		a := newAudit()
		if _, err := a.Read("file", strings.NewReader(content)); err != nil {
			require.ErrorContains(t, err, "file: ")
		}
		for _, name := range a.Archived {
			require.Equal(t, path.Clean(name), name)
			require.True(t, strings.HasPrefix(name, "file/"), name)
		}
		a.judge()
	})
}
