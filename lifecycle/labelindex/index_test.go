package labelindex_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
)

func parse(t *testing.T, text string) labels.Selector {
	t.Helper()
	selector, err := labels.Parse(text)
	require.NoError(t, err)
	return selector
}

func TestEachSelectorThatMatchesIsFoundOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	for range 300 {
		var index labelindex.Index[int]
		var selectors []labels.Selector
		for i := range random.IntN(12) {
			selector := labels.Everything()
			for range random.IntN(4) {
				text := pick("a", "b", "c") + pick("", "=x", "=", "!=x", " in (x,y)", " in (y,y)", " notin (x,z)", ">1")
				requirements, _ := parse(t, pick(text, text, "!a", "!b")).Requirements()
				selector = selector.Add(requirements...)
			}
			selectors = append(selectors, selector)
			index.Add("shop", selector, i)
		}
		for range 20 {
			set := labels.Set{}
			for range random.IntN(4) {
				set[pick("a", "b", "c")] = pick("x", "y", "z", "", "2")
			}
			pod := labelindex.Labels(set.String())
			var want []int
			for i, selector := range selectors {
				if selector.Matches(set) {
					want = append(want, i)
				}
			}
			found := slices.Sorted(index.Candidates("shop", pod))
			found = slices.DeleteFunc(found, func(i int) bool { return !selectors[i].Matches(pod) })
			require.ElementsMatch(t, want, found, "%v of %v", set, selectors)
			require.Empty(t, slices.Collect(index.Candidates("other", pod)))
		}
	}
}

func TestSelectorsOfOtherPodsAreNotTried(t *testing.T) {
	pod := labelindex.Labels("app=web,team=shop")
	for _, shape := range []string{"team=shop,app=app%d", "app in (app%d,canary)", "team notin (shop,app%d)", "team=shop,!app,!app%d"} {
		var index labelindex.Index[int]
		for i := range 100 {
			index.Add("shop", parse(t, fmt.Sprintf(shape, i)), i)
		}
		assert.LessOrEqual(t, len(slices.Collect(index.Candidates("shop", pod))), 1, shape)
	}
}
