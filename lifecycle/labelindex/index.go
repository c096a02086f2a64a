// Package labelindex finds the label selectors that can match a pod, without trying every one of its namespace.
package labelindex

import (
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Labels are a pod's labels, as [labels.Set.String] writes them. A pod has few, so reading the text is faster than making a map.
type Labels string

func (l Labels) pairs(yield func(key, value string) bool) {
	for pair := range strings.SplitSeq(string(l), ",") {
		if key, value, ok := strings.Cut(pair, "="); ok && !yield(key, value) {
			return
		}
	}
}

// Lookup implements [labels.Labels].
func (l Labels) Lookup(label string) (string, bool) {
	for key, value := range l.pairs {
		if key == label {
			return value, true
		}
	}
	return "", false
}

// Has implements [labels.Labels].
func (l Labels) Has(label string) bool {
	_, has := l.Lookup(label)
	return has
}

// Get implements [labels.Labels].
func (l Labels) Get(label string) string {
	value, _ := l.Lookup(label)
	return value
}

// term is a label in one namespace. It has no value if any will do, and no key if it stands for no label.
type term struct {
	namespace, key, value string
	anyValue              bool
}

func (t term) isOn(pod Labels) bool {
	if t.key == "" {
		return false
	}
	value, has := pod.Lookup(t.key)
	return has && (t.anyValue || value == t.value)
}

// place is a label that a pod must have, and one that it must lack.
type place struct{ required, excluded term }

type group[T any] struct {
	excluded term
	items    []T
}

// Index lists items by their selectors. The zero value is empty.
type Index[T any] struct {
	byPlace    map[place]*group[T]
	byRequired map[term][]*group[T]
	// required and excluded count the selectors that name each term.
	required, excluded map[term]int
}

// Add lists the item under the label that the fewest other selectors require, so that a search meets few. It also takes
// the label that the most others exclude, so that a search passes many at once.
func (x *Index[T]) Add(namespace string, selector labels.Selector, item T) {
	requirements, selectsAny := selector.Requirements()
	if !selectsAny {
		return
	}
	if x.byPlace == nil {
		*x = Index[T]{map[place]*group[T]{}, map[term][]*group[T]{}, map[term]int{}, map[term]int{}}
	}
	excluded := x.mostExcluded(namespace, requirements)
	for _, required := range x.leastRequired(namespace, requirements) {
		g := x.byPlace[place{required, excluded}]
		if g == nil {
			g = &group[T]{excluded: excluded}
			x.byPlace[place{required, excluded}] = g
			x.byRequired[required] = append(x.byRequired[required], g)
		}
		g.items = append(g.items, item)
	}
}

// leastRequired returns the terms of one requirement. A pod has at most one of them.
func (x *Index[T]) leastRequired(namespace string, requirements labels.Requirements) []term {
	best, fewest := []term{{namespace: namespace}}, -1
	for _, r := range requirements {
		if excludes(r) {
			continue
		}
		terms, others := termsOf(namespace, r), 0
		for _, t := range terms {
			others += x.required[t]
			x.required[t]++
		}
		if fewest < 0 || others < fewest {
			best, fewest = terms, others
		}
	}
	return best
}

func (x *Index[T]) mostExcluded(namespace string, requirements labels.Requirements) (best term) {
	for _, r := range requirements {
		if !excludes(r) {
			continue
		}
		for _, t := range termsOf(namespace, r) {
			x.excluded[t]++
			if x.excluded[t] > x.excluded[best] {
				best = t
			}
		}
	}
	return best
}

func excludes(r labels.Requirement) bool {
	return r.Operator() == selection.NotIn || r.Operator() == selection.NotEquals || r.Operator() == selection.DoesNotExist
}

func termsOf(namespace string, r labels.Requirement) (terms []term) {
	switch r.Operator() {
	case selection.Exists, selection.DoesNotExist, selection.GreaterThan, selection.LessThan:
		return []term{{namespace: namespace, key: r.Key(), anyValue: true}}
	}
	for _, value := range r.Values().List() {
		terms = append(terms, term{namespace: namespace, key: r.Key(), value: value})
	}
	return terms
}

// Candidates yields each item whose selector matches the pod, and some others, once for each time that it was added.
func (x *Index[T]) Candidates(namespace string, pod Labels) iter.Seq[T] {
	return func(yield func(T) bool) {
		if !x.yieldAll(term{namespace: namespace}, pod, yield) {
			return
		}
		for key, value := range pod.pairs {
			exact := term{namespace: namespace, key: key, value: value}
			anyValue := term{namespace: namespace, key: key, anyValue: true}
			if !x.yieldAll(exact, pod, yield) || !x.yieldAll(anyValue, pod, yield) {
				return
			}
		}
	}
}

func (x *Index[T]) yieldAll(required term, pod Labels, yield func(T) bool) bool {
	for _, g := range x.byRequired[required] {
		if g.excluded.isOn(pod) {
			continue
		}
		for _, item := range g.items {
			if !yield(item) {
				return false
			}
		}
	}
	return true
}
