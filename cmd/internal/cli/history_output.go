package cli

import (
	"bytes"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
)

// writer adds the two formats that kubectl's users expect.
func (h *history) writer() (report.Writer, error) {
	switch h.output {
	case "name":
		return writeNames, nil
	case "yaml":
		return writeYAML, nil
	}
	write, err := report.Format(h.output)
	if err != nil {
		return nil, fmt.Errorf("%w, yaml, name", err)
	}
	return write, nil
}

func writeNames(w io.Writer, r report.Report) error {
	for i := range r.Obituaries {
		if _, err := fmt.Fprintf(w, "nodedisruption.%s/%s\n", v1alpha1.GroupVersion.Group, r.Obituaries[i].TraceID); err != nil {
			return err
		}
	}
	return nil
}

func writeYAML(w io.Writer, r report.Report) error {
	writeJSON, err := report.Format("json")
	if err != nil {
		return err
	}
	return asYAML(w, func(w io.Writer) error { return writeJSON(w, r) })
}

func asYAML(w io.Writer, writeJSON func(io.Writer) error) error {
	var text bytes.Buffer
	if err := writeJSON(&text); err != nil {
		return err
	}
	converted, err := yaml.JSONToYAML(text.Bytes())
	if err == nil {
		_, err = w.Write(converted)
	}
	return err
}
