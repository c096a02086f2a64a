// Package config reads the configuration file. Every error names its line.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/rules"
)

const maxSize = 1 << 20

// fence comes along when an example is copied from Markdown. Its line stays, for the numbers in errors.
var fence = regexp.MustCompile("(?m)^\ufeff?```[a-z]*")

// Policy is what the file can change.
type Policy struct {
	Disruptors *disruptor.Set
	Model      *lifecycle.Options
	Settings   *rules.Settings
	// Given reports whether a threshold was given as a flag, which wins over the whole file.
	Given func(name string) bool
}

// Load applies the file to the policy.
func Load(path string, p Policy) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	switch {
	case err != nil:
		return err
	case len(text) > maxSize:
		return fmt.Errorf("%s is over 1 MiB", path)
	}
	if err := p.Apply(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Apply is [Load] of a file's content.
func (p Policy) Apply(text []byte) error {
	decoder, read := yaml.NewDecoder(bytes.NewReader(fence.ReplaceAll(text, nil))), false
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isNull(document.Content[0]):
			continue
		case read:
			return errorAt(&document, "a second document; the file has only one")
		}
		read = true
		if err := checkExpansion(&document); err != nil {
			return err
		}
		if err := p.applyDocument(document.Content[0]); err != nil {
			return err
		}
	}
}

func (p Policy) applyDocument(root *yaml.Node) error {
	var all section
	keys := all.keys()
	keys["pools"] = func(n *yaml.Node) (err error) {
		p.Settings.Pools, err = p.overrides(n, byPool)
		return err
	}
	keys["namespaces"] = func(n *yaml.Node) (err error) {
		p.Settings.Namespaces, err = p.overrides(n, byNamespace)
		return err
	}
	keys["disruptors"] = func(n *yaml.Node) error { return declare(n, p.Disruptors) }
	if err := keys.read(root); err != nil {
		return err
	}
	all.apply(p.Model, p.Settings, p.Given)
	return nil
}

func (p Policy) overrides(n *yaml.Node, narrowest scope) (map[string]rules.Override, error) {
	overrides := map[string]rules.Override{}
	return overrides, eachKey(n, func(name, body *yaml.Node) error {
		if err := narrowest.checkName(name.Value); err != nil {
			return errorAt(name, "%w", err)
		}
		s := section{scope: narrowest, name: name.Value}
		overrides[name.Value] = func(settings *rules.Settings) { s.apply(nil, settings, p.Given) }
		return s.keys().read(body)
	})
}

// section is the thresholds and severities of the whole cluster, a pool or a namespace.
type section struct {
	scope      scope
	name       string
	thresholds []setting
	severities map[rules.Name]rules.Severity
}

func (s *section) keys() keys {
	return keys{
		"thresholds": func(n *yaml.Node) (err error) {
			s.thresholds, err = readThresholds(n, s.scope)
			return err
		},
		"severities": s.readSeverities,
	}
}

func (s *section) readSeverities(n *yaml.Node) error {
	s.severities = map[rules.Name]rules.Severity{}
	known := keys{}
	for _, name := range judgedNames() {
		known[string(name)] = scalar(func(text string) error {
			if s.scope == byNamespace && !canConcern(name, s.name) {
				return fmt.Errorf("%s is about a node, so it can be set for a pool but not for a namespace", name)
			}
			severity, err := rules.ParseSeverity(text)
			if rules.Severity(text) == rules.Off {
				severity = rules.Off
			} else if err != nil {
				return fmt.Errorf("%q is not a severity: use critical, warning, info or off", text)
			}
			s.severities[name] = severity
			return nil
		})
	}
	return known.read(n)
}

func judgedNames() []rules.Name {
	var names []rules.Name
	for _, rule := range rules.All() {
		names = append(names, rule.Name)
	}
	for _, c := range check.All() {
		names = append(names, c.Name)
	}
	return names
}

// apply asks for the flags only now, since one can follow --config on the command line.
func (s *section) apply(model *lifecycle.Options, settings *rules.Settings, given func(string) bool) {
	for _, t := range s.thresholds {
		if !given(t.name) {
			_ = t.of(model, settings).Set(t.text) // it was checked when it was read
		}
	}
	if len(s.severities) > 0 {
		merged := maps.Clone(s.severities)
		for name, severity := range settings.Severities {
			if _, set := merged[name]; !set {
				merged[name] = severity
			}
		}
		settings.Severities = merged
	}
}
