package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// maxDeclared bounds the work done on each change of a Node.
const maxDeclared = 100

// declare adds the file's disruptors to the set.
func declare(list *yaml.Node, set *disruptor.Set) error {
	markers := 0
	return eachItem(list, func(n *yaml.Node) error {
		d, err := readDisruptor(n)
		markers += len(d.Markers)
		switch {
		case err != nil:
			return err
		case markers > maxDeclared:
			return errorAt(n, "more than %d markers are declared", maxDeclared)
		case slices.ContainsFunc(*set, func(other disruptor.Disruptor) bool { return other.Name == d.Name }):
			return errorAt(n, "there is already a disruptor named %q", d.Name)
		}
		*set = append(*set, d)
		return nil
	})
}

func readDisruptor(n *yaml.Node) (disruptor.Disruptor, error) {
	var d disruptor.Disruptor
	cause := lifecycle.CauseOther
	err := keys{
		"name":  qualifiedName(&d.Name),
		"cause": scalar(func(text string) error { return readCause(text, &cause) }),
		"markers": func(list *yaml.Node) error {
			return eachItem(list, func(n *yaml.Node) error {
				m, err := readMarker(n)
				d.Markers = append(d.Markers, m)
				return err
			})
		},
	}.read(n)
	if err == nil && (d.Name == "" || len(d.Markers) == 0) {
		err = errorAt(n, "a disruptor needs a name and markers")
	}
	for i := range d.Markers {
		d.Markers[i].Cause = cause
	}
	return d, err
}

func readCause(text string, cause *lifecycle.Cause) error {
	var known []string
	for _, c := range lifecycle.Causes() {
		if c.Planned() && c != lifecycle.CauseManual || c == lifecycle.CauseRepair {
			known = append(known, string(c))
		}
	}
	if !slices.Contains(known, text) {
		return fmt.Errorf("%q is not a cause that a disruptor can have: use one of %s", text, strings.Join(known, ", "))
	}
	*cause = lifecycle.Cause(text)
	return nil
}

func readMarker(n *yaml.Node) (disruptor.Marker, error) {
	var m disruptor.Marker
	err := keys{
		"taint": qualifiedName(&m.Taint), "label": qualifiedName(&m.Label),
		"annotation": qualifiedName(&m.Annotation), "condition": qualifiedName(&m.Condition),
		"value": scalar(func(text string) error { m.Value = text; return nil }),
		"standing": scalar(func(text string) (err error) {
			if m.Standing, err = strconv.ParseBool(text); err != nil {
				return fmt.Errorf("%q is neither true nor false", text)
			}
			return nil
		}),
	}.read(n)
	given := slices.DeleteFunc([]string{m.Taint, m.Label, m.Annotation, m.Condition}, func(key string) bool { return key == "" })
	switch {
	case err != nil:
		return m, err
	case len(given) != 1:
		return m, errorAt(n, "a marker needs exactly one of taint, label, annotation and condition")
	case m.Condition != "" && !slices.Contains([]string{"", "True", "False", "Unknown"}, m.Value):
		return m, errorAt(n, "a condition's value is True, False or Unknown, not %q", m.Value)
	case m.Taint+m.Label != "" && len(validation.IsValidLabelValue(m.Value)) > 0:
		return m, errorAt(n, "no taint or label can have the value %.80q: write one value in full, or leave it out to match any", m.Value)
	case slices.Contains(signsOfFailure, given[0]):
		return m, errorAt(n, "%s is what a failing node shows too, so it cannot mark a disruptor", given[0])
	}
	return m, nil
}

var signsOfFailure = []string{string(corev1.NodeReady), corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}

func qualifiedName(target *string) func(*yaml.Node) error {
	return scalar(func(text string) error {
		if len(validation.IsQualifiedName(text)) > 0 {
			return fmt.Errorf("%q is not a name such as rotate or example.com/rotate", text)
		}
		*target = text
		return nil
	})
}
