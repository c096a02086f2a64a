package evidence_test

import (
	"fmt"
	"strings"
	"testing"
)

// benchmark audits about 16 MiB: the sample again and again, under new names.
func benchmark(b *testing.B, path string, names ...string) {
	content := sample(b, path)
	var all strings.Builder
	for i := 0; all.Len() < 16<<20; i++ {
		var renamed []string
		for _, name := range names {
			renamed = append(renamed, name, fmt.Sprintf("%s%d-", name, i))
		}
		all.WriteString(strings.NewReplacer(renamed...).Replace(content))
	}
	b.SetBytes(int64(all.Len()))
	b.ReportAllocs()
	for b.Loop() {
		newAudit().of(b, all.String())
	}
}

func BenchmarkKarpenterLog(b *testing.B) {
	benchmark(b, "files-consolidation/karpenter.log", "ip-", "default-")
}

func BenchmarkKarpenterLogOfOnlyDisruptions(b *testing.B) {
	benchmark(b, "report-01-multi-node-consolidation/karpenter.log", "ip-", "shared-", "batch-")
}

func BenchmarkKarpenterConsoleLog(b *testing.B) {
	benchmark(b, "report-02-console-log-leaked-lease/karpenter.log", "ip-")
}

func BenchmarkRecording(b *testing.B) {
	benchmark(b, "watch-consolidation/watch.jsonl.gz", "ip-", "default-", `"uid":"`, "shop")
}

func BenchmarkKubeletLog(b *testing.B) { benchmark(b, "files-consolidation/kubelet.log", "ip-") }

func BenchmarkAuditLog(b *testing.B) {
	benchmark(b, "files-audit-log/audit.jsonl.gz", "ip-", "default-", `"uid":"`, "shop")
}

func BenchmarkEvents(b *testing.B) {
	benchmark(b, "files-consolidation/events.json.gz", "ip-", "default-", `"uid": "`, "shop")
}
