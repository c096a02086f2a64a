package scale_test

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const scrapeEvery = 15 * time.Second

// BenchmarkCluster fills one cluster for all its steps. Each step starts a nodeobit of its own.
func BenchmarkCluster(b *testing.B) {
	f := startLargeFleet(b)
	measure(b, "tenth", func(b *testing.B) {
		f.growTo(b, *clusterSize/10)
		f.idle(b)
	})
	f.growTo(b, *clusterSize)
	measure(b, "idle", f.idle)
	measure(b, "kube-state-metrics", f.kubeStateMetrics)
	measure(b, "informer", f.informer)
	f.checkedWave(b)
}

// BenchmarkReplay does the same with a light server, which leaves the cores to nodeobit.
func BenchmarkReplay(b *testing.B) {
	f := startLightFleet(b)
	f.growTo(b, *clusterSize)
	measure(b, "idle", f.idle)
	f.checkedWave(b)
}

// idle starts nodeobit, and leaves it with nothing but Lease renewals and scrapes.
func (f *fleet) idle(b *testing.B) {
	f.renewLeases(b)
	n := f.newNodeobit(b, collector.Start(b))
	began := time.Now()
	n.Start()
	b.ReportMetric(time.Since(began).Seconds(), "start-s")
	b.ReportMetric(cpu(b, n.Process), "start-cpu-s")
	waitToLead(b, n)

	began = time.Now()
	used, renewals := cpu(b, n.Process), f.renewals.Load()
	for time.Since(began) < *idleTime {
		time.Sleep(min(scrapeEvery, *idleTime))
		n.Metrics()
	}
	used = cpu(b, n.Process) - used
	b.ReportMetric(1000*used/time.Since(began).Seconds(), "idle-millicores")
	b.ReportMetric(1e6*used/float64(f.renewals.Load()-renewals), "cpu-µs/renewal")
	b.ReportMetric(peak(b, n.Process), "peak-MiB")
	metrics := n.Metrics()
	b.ReportMetric(metrics.Sum("go_gc_heap_live_bytes")/mebibyte, "live-heap-MiB")
	b.ReportMetric(metrics.Sum("controller_runtime_reconcile_total"), "reconciles")
	others := 0
	for _, write := range f.cluster.For(b).Writes(rig.NodeobitUser) {
		if write.At.After(began) && (write.ObjectRef.Resource != "leases" || write.ObjectRef.Namespace != ownNamespace) {
			others++
		}
	}
	b.ReportMetric(float64(others), "writes-but-own-lease")
	n.Stop()
}

func waitToLead(b *testing.B, n nodeobit) {
	wait.Until(b, "the lead", func() bool { return n.Metrics().Sum("nodeobit_leader") == 1 })
}

// informer is the baseline that a careful engineer would write.
func (f *fleet) informer(b *testing.B) {
	address, path := process.FreeAddress(b), programs.Informer(b)
	began := time.Now()
	p := process.Start(b, process.Spec{
		Path: path, Args: []string{f.cluster.For(b).Kubeconfig(rig.AdminUser), address}, Env: []string{"GOGC=25"},
	})
	isSynced := process.HTTPReady("http://" + address)
	wait.Within(b, patience, "every pod", func() bool {
		require.True(b, p.Running())
		return isSynced()
	})
	b.ReportMetric(time.Since(began).Seconds(), "start-s")
	b.ReportMetric(cpu(b, p), "start-cpu-s")
	b.ReportMetric(peak(b, p), "peak-MiB")
}

// kubeStateMetrics is the baseline that most clusters run. It has started once a scrape shows every pod.
func (f *fleet) kubeStateMetrics(b *testing.B) {
	address, path := process.FreeAddress(b), programs.KubeStateMetrics.Optimised().Path(b)
	began := time.Now()
	p := process.Start(b, process.Spec{Path: path, Args: []string{
		"--kubeconfig=" + f.cluster.For(b).Kubeconfig(rig.AdminUser), "--resources=nodes,pods",
		"--host=127.0.0.1", "--port=" + process.Port(address), "--telemetry-host=127.0.0.1",
		"--telemetry-port=" + process.Port(process.FreeAddress(b)),
	}})
	wait.Within(b, patience, "every pod", func() bool {
		require.True(b, p.Running())
		time.Sleep(2 * time.Second) // each scrape is hundreds of megabytes
		pods := 0
		err := scrape(b.Context(), address, "kube_pod_info{", func([]byte) { pods++ })
		return err == nil && pods == f.size*(workloadsPerNode+len(f.samples.daemons))
	})
	b.ReportMetric(time.Since(began).Seconds(), "start-s")
	b.ReportMetric(cpu(b, p), "start-cpu-s")
	b.ReportMetric(peak(b, p), "peak-MiB")
}

// scrape visits what follows the prefix in each line of the family that has it, and reads no further.
func scrape(ctx context.Context, address, prefix string, visit func([]byte)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for begun := false; lines.Scan(); {
		rest, found := bytes.CutPrefix(lines.Bytes(), []byte(prefix))
		if found {
			visit(rest)
		} else if begun {
			break
		}
		begun = found
	}
	return lines.Err()
}
