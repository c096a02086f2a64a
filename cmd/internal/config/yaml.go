package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// keys says how to read each key that a mapping may have.
type keys map[string]func(*yaml.Node) error

func (k keys) read(n *yaml.Node) error {
	return eachKey(n, func(key, value *yaml.Node) error {
		if k[key.Value] == nil {
			return errorAt(key, "unknown key %q: use one of %s", key.Value, strings.Join(slices.Sorted(maps.Keys(k)), ", "))
		}
		return k[key.Value](value)
	})
}

func eachKey(n *yaml.Node, visit func(key, value *yaml.Node) error) error {
	n = resolved(n)
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return errorAt(n, "expected keys with values")
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := resolved(pair[0])
		if first, repeated := lines[key.Value]; repeated {
			return errorAt(key, "%q is already set on line %d", key.Value, first)
		}
		if key.Tag == "!!merge" {
			return errorAt(key, "merge keys are not read; an alias can stand for a whole value")
		}
		lines[key.Value] = key.Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func eachItem(n *yaml.Node, visit func(*yaml.Node) error) error {
	n = resolved(n)
	if n.Kind != yaml.SequenceNode && !isNull(n) {
		return errorAt(n, "expected a list")
	}
	for _, item := range n.Content {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

// scalar reads a single value as it is written, so that off and 10 need no quotes.
func scalar(set func(text string) error) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		n = resolved(n)
		if n.Kind != yaml.ScalarNode || isNull(n) {
			return errorAt(n, "expected a single value")
		}
		if err := set(n.Value); err != nil {
			return errorAt(n, "%w", err)
		}
		return nil
	}
}

// checkExpansion keeps a document within the file's limit with its aliases written out.
func checkExpansion(document *yaml.Node) error {
	anchored, total := map[*yaml.Node]int{}, 0
	var measure func(*yaml.Node) error
	measure = func(n *yaml.Node) error {
		before := total
		size, ended := anchored[n.Alias]
		switch {
		case n.Kind != yaml.AliasNode:
			total += max(len(n.Value), 1)
		case !ended:
			return errorAt(n, "the alias *%.80s must stand for an earlier value, and not for one that it is a part of", n.Value)
		default:
			total += size
		}
		if total > maxSize {
			return errorAt(n, "the file is over 1 MiB with its aliases written out")
		}
		for _, child := range n.Content {
			if err := measure(child); err != nil {
				return err
			}
		}
		if n.Anchor != "" {
			anchored[n] = total - before
		}
		return nil
	}
	return measure(document)
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

func errorAt(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}
