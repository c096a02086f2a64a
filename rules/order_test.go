package rules_test

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const seeds = 40

func TestNeitherOrderNorDuplicatesChangeAVerdict(t *testing.T) {
	eachRecording(t, func(t *testing.T, changes []kube.Change) {
		want := judgeChanges(changes)
		require.NotEmpty(t, want)
		for seed := range uint64(seeds) {
			require.Equal(t, want, judgeChanges(interleave(rand.New(rand.NewPCG(seed, 1)), changes)), "seed %d", seed)
		}
	})
}

func TestDroppedStatesGiveNoFalseFinding(t *testing.T) {
	eachRecording(t, func(t *testing.T, changes []kube.Change) {
		truth := judgeChanges(changes)
		for seed := range uint64(4 * seeds) {
			random := rand.New(rand.NewPCG(seed, 2))
			got := judgeChanges(interleave(random, dropStates(random, changes)))
			require.Len(t, got, len(truth), "seed %d", seed)
			for _, o := range got {
				want := truth[slices.IndexFunc(truth, func(w rules.Obituary) bool { return w.Node == o.Node })]
				require.Subset(t, findingNames(want), findingNames(o), "seed %d", seed)
				require.Equal(t, want.Outcome, o.Outcome, "seed %d", seed)
				require.False(t, want.Symptoms.From.IsZero() && !o.Symptoms.From.IsZero(), "seed %d hides a real failure", seed)
			}
		}
	})
}

func TestARecordingStrippedForStorageGivesTheSameVerdict(t *testing.T) {
	eachRecording(t, func(t *testing.T, changes []kube.Change) {
		stripped := slices.Clone(changes)
		for i, c := range changes {
			if stripped[i].Object = story.Translator.Strip(c); stripped[i].Object == nil {
				stripped[i] = kube.Change{Seen: c.Seen, Type: watch.Bookmark, Object: c.Object}
			}
		}
		assert.Equal(t, judgeChanges(changes), judgeChanges(stripped))
	})
}

// interleave keeps each kind's order, as its watch does, and repeats some changes later on.
func interleave(random *rand.Rand, changes []kube.Change) []kube.Change {
	var streams [][]kube.Change
	index := map[string]int{}
	for _, c := range changes {
		kind := kube.KindOf(c.Object).Kind
		if _, known := index[kind]; !known {
			index[kind], streams = len(streams), append(streams, nil)
		}
		streams[index[kind]] = append(streams[index[kind]], c)
	}
	var mixed []kube.Change
	for len(streams) > 0 {
		i := random.IntN(len(streams))
		n := min(1+random.IntN(40), len(streams[i]))
		mixed = append(mixed, streams[i][:n]...)
		for range random.IntN(n + 1) {
			mixed = append(mixed, mixed[random.IntN(len(mixed))])
		}
		if streams[i] = streams[i][n:]; len(streams[i]) == 0 {
			streams = slices.Delete(streams, i, i+1)
		}
	}
	return mixed
}

// dropStates loses Events, and any state of an object but its last.
func dropStates(random *rand.Rand, changes []kube.Change) []kube.Change {
	last := map[string]int{}
	key := func(c kube.Change) string { return fmt.Sprint(c.Object.GetUID()) }
	for i, c := range changes {
		last[key(c)] = i
	}
	loss := random.Float64()
	var kept []kube.Change
	for i, c := range changes {
		if random.Float64() > loss || last[key(c)] == i && kube.KindOf(c.Object).Kind != "Event" {
			kept = append(kept, c)
		}
	}
	return kept
}

func judgeChanges(changes []kube.Change) []rules.Obituary {
	store := tracker.New(lifecycle.DefaultOptions())
	story.Feed(store, changes...)
	var obituaries []rules.Obituary
	for _, d := range store.Disruptions(store.Now()) {
		obituaries = append(obituaries, rules.Judge(d, rules.DefaultSettings()))
	}
	return obituaries
}

func findingNames(o rules.Obituary) []rules.Name {
	names := []rules.Name{}
	for _, f := range o.Findings {
		names = append(names, f.Rule)
	}
	return names
}

// eachRecording checks those that were made with real kubelets.
func eachRecording(t *testing.T, check func(*testing.T, []kube.Change)) {
	eachRecordingIn(t, "watch-*", check)
}

func eachRecordingIn(t *testing.T, folders string, check func(*testing.T, []kube.Change)) {
	paths, err := filepath.Glob("../test/testdata/cases/" + folders + "/watch.jsonl*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			check(t, readRecording(t, path))
		})
	}
}

func readRecording(t *testing.T, path string) (changes []kube.Change) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		text, err = gzip.NewReader(file)
		require.NoError(t, err)
	}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		if c, err := recording.Decode(lines.Bytes()); err == nil {
			changes = append(changes, c)
		}
	}
	require.NoError(t, lines.Err())
	return changes
}
