package report

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/nodeobit/nodeobit/rules/pattern"
)

// writeJSON encodes one obituary at a time, so that the document is never in memory whole.
func writeJSON(w io.Writer, r Report) error {
	out := bufio.NewWriter(w) // a failed write sticks, and Flush reports it
	put := func(before, indent string, value any) error {
		text, err := json.MarshalIndent(value, indent, "  ")
		if err != nil {
			return err
		}
		_, _ = out.WriteString(before)
		_, err = out.Write(text)
		return err
	}
	_, _ = out.WriteString("{\n  \"disruptions\": [")
	before, end := "\n    ", "]"
	for i := range r.Obituaries {
		if err := put(before, "    ", &r.Obituaries[i]); err != nil {
			return err
		}
		before, end = ",\n    ", "\n  ]"
	}
	if err := put(end+",\n  \"patterns\": ", "  ", pattern.Find(r.Obituaries, r.Namespaces...)); err != nil {
		return err
	}
	if len(r.Births) > 0 {
		if err := put(",\n  \"births\": ", "  ", r.Births); err != nil {
			return err
		}
	}
	if len(r.Rotations) > 0 {
		if err := put(",\n  \"rotations\": ", "  ", r.Rotations); err != nil {
			return err
		}
	}
	if len(r.Skipped) > 0 {
		if err := put(",\n  \"skipped\": ", "  ", r.Skipped); err != nil {
			return err
		}
	}
	if caution := r.caution(); caution != "" {
		if err := put(",\n  \"caution\": ", "  ", caution); err != nil {
			return err
		}
	}
	if r.Doubt != "" {
		if err := put(",\n  \"doubt\": ", "  ", r.Doubt); err != nil {
			return err
		}
	}
	_, _ = out.WriteString("\n}\n")
	return out.Flush()
}
