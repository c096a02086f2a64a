package rig

import (
	"flag"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodeobit/nodeobit/test/internal/programs"
)

// Main runs a package's tests. They mostly wait, so how many run at once is set by clusters and not by cores.
func Main(m *testing.M) int {
	_ = flag.Set("test.parallel", "64") // The command line is parsed later, and wins.
	klog.SetLogger(klog.Logger{})
	ctrllog.SetLogger(klog.Logger{})
	defer programs.RemoveLocalBuilds()
	return m.Run()
}

var (
	slots = make(chan struct{}, maxClusters())
	// slotHolders has the names of the tests that hold a slot.
	slotHolders sync.Map
)

func maxClusters() int {
	if n, err := strconv.Atoi(os.Getenv("NODEOBIT_CLUSTERS")); err == nil && n > 0 {
		return n
	}
	return 5
}

// ParallelAndFirst is t.Parallel for the longest test of a package. If that began last, the cores would idle until its end.
func ParallelAndFirst(t *testing.T) {
	takeSlot(t)
	t.Parallel()
}

// takeSlot waits for room for a cluster. A test that has one, or whose parent has, does not wait again, as that could deadlock.
func takeSlot(t testing.TB) {
	for name := t.Name(); name != ""; name = name[:max(0, strings.LastIndex(name, "/"))] {
		if _, holds := slotHolders.Load(name); holds {
			return
		}
	}
	slots <- struct{}{}
	slotHolders.Store(t.Name(), true)
	t.Cleanup(func() {
		slotHolders.Delete(t.Name())
		<-slots
	})
}
