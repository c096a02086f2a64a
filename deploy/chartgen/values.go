package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodeobit/nodeobit/rules"
)

// schema is a JSON Schema. It is a plain map because values.yaml may add any keyword.
type schema map[string]any

var jsonTypes = map[string]string{"!!str": "string", "!!int": "integer", "!!bool": "boolean", "!!map": "object", "!!seq": "array"}

const valuesHead = "<!-- Generated from deploy/chart/values.yaml by `go generate ./...`. Do not edit. -->\n# Chart values\n\n" +
	"The chart refuses any other key. [install.md](install.md) shows the usual combinations.\n\n| Value | Default | Meaning |\n|---|---|---|\n"

func writeValues() error {
	text, err := os.ReadFile(chart + "values.yaml")
	if err != nil {
		return err
	}
	actions, err := json.Marshal(rules.ActionNames())
	if err != nil {
		return err
	}
	root, rows, err := describeValues(bytes.ReplaceAll(text, []byte("$actions"), actions))
	if err != nil {
		return fmt.Errorf("values.yaml: %w", err)
	}
	encoded, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(write(chart+"values.schema.json", append(encoded, '\n')), write("docs/values.md", []byte(valuesHead+rows)))
}

// describeValues returns the schema of a values file, and a table row for each value.
func describeValues(text []byte) (schema, string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, "", err
	}
	var rows strings.Builder
	root, err := describeSection("", document.Content[0], &rows)
	if err != nil {
		return nil, "", err
	}
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["properties"].(schema)["global"] = schema{"type": "object"} // Helm adds it to a subchart
	return root, rows.String(), nil
}

// describeSection takes a block mapping for a section with fixed keys, and anything else for one value.
func describeSection(prefix string, section *yaml.Node, rows *strings.Builder) (schema, error) {
	properties := schema{}
	for pair := range slices.Chunk(section.Content, 2) {
		key, value := pair[0], pair[1]
		var err error
		if value.Kind == yaml.MappingNode && value.Style != yaml.FlowStyle {
			properties[key.Value], err = describeSection(prefix+key.Value+".", value, rows)
		} else {
			properties[key.Value], err = describeValue(prefix+key.Value, key.HeadComment, value, rows)
		}
		if err != nil {
			return nil, err
		}
	}
	return schema{"type": "object", "additionalProperties": false, "properties": properties}, nil
}

func describeValue(path, comment string, value *yaml.Node, rows *strings.Builder) (schema, error) {
	meaning, keywords, _ := strings.Cut(strings.ReplaceAll("\n"+comment, "\n# ", "\n"), "\nschema:")
	if meaning = strings.Join(strings.Fields(meaning), " "); meaning == "" {
		return nil, fmt.Errorf("%s has no comment", path)
	}
	described := schema{"type": jsonTypes[value.Tag], "description": meaning}
	if err := yaml.Unmarshal([]byte(keywords), &described); err != nil {
		return nil, fmt.Errorf("the schema of %s: %w", path, err)
	}
	initial, err := yaml.Marshal(value)
	if err != nil {
		return nil, err
	}
	row := fmt.Sprintf("`%s`\t`%s`\t%s%s", path, strings.TrimSpace(string(initial)), meaning, choices(described))
	fmt.Fprintf(rows, "| %s |\n", strings.NewReplacer("|", `\|`, "\t", " | ").Replace(row))
	return described, nil
}

func choices(s schema) string {
	lead := " One of"
	if items, ok := s["items"].(schema); ok {
		s, lead = items, " Any of"
	}
	allowed, _ := s["enum"].([]any)
	if len(allowed) == 0 {
		return ""
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = fmt.Sprintf("`%v`", name)
	}
	return lead + " " + strings.Join(names, ", ") + "."
}
