// Package scale_test has the benchmarks behind docs/performance.md. They need Linux.
package scale_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/nodeobit/nodeobit/test/internal/rig"
)

var (
	clusterSize = flag.Int("nodes", 5000, "the nodes of the large cluster, each with 30 pods; a fifth of them are disrupted")
	waveTime    = flag.Duration("wave", time.Minute, "how long it takes to disrupt them")
	releaseOnly = flag.Bool("release-only", false, "turn on only release-node, and not every action")
	idleTime    = flag.Duration("idle", time.Minute, "how long the cluster is left idle")
	rowLength   = flag.Int("disruptions", 10000, "how many disruptions come in a row")
	fileSize    = flag.Int("mebibytes", 1024, "the size of each audited file")
)

// patience bounds the waits that grow with the cluster.
const patience = 20 * time.Minute

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }
