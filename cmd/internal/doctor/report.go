package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/nodeobit/nodeobit/internal/plain"
)

// Report is the results of all checks.
type Report struct {
	// Namespace and Version are the installation's.
	Namespace string `json:"namespace,omitempty"`
	Version   string `json:"version,omitempty"`
	// DoctorVersion is the release whose permissions, CRDs and alerts were looked for.
	DoctorVersion string   `json:"doctorVersion"`
	Results       []Result `json:"results"`
}

// Count says how many results have the status.
func (r Report) Count(status Status) (n int) {
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// Format returns the writer of that name.
func Format(name string) (func(io.Writer, Report) error, error) {
	switch name {
	case "text":
		return writeText, nil
	case "json":
		return writeJSON, nil
	}
	return nil, fmt.Errorf("%q is not an output format: use text or json", name)
}

func writeJSON(w io.Writer, r Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

var statusWords = map[Status]string{OK: "ok", Failed: "FAILED", Unknown: "NOT CHECKED", Skipped: "skipped"}

func writeText(w io.Writer, r Report) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(plain.Text(fmt.Sprintf(format, args...)) + "\n") }
	if r.Namespace != "" {
		line("%s is installed in the namespace %s.", strings.TrimSpace("nodeobit "+r.Version), r.Namespace)
		if r.Version != "" && r.Version != r.DoctorVersion {
			line("This command is from release %s, and expects the permissions, CRDs and alerts of that release.", r.DoctorVersion)
		}
		line("")
	}
	for _, result := range r.Results {
		line("%-12s %-14s %s", statusWords[result.Status], result.Check, result.Message)
		if result.Fix != "" {
			line("%-12s %-14s %s", "", "  what to do:", result.Fix)
		}
	}
	line("")
	line("Passed: %d. Failed: %d. Could not check: %d. Skipped: %d.", r.Count(OK), r.Count(Failed), r.Count(Unknown), r.Count(Skipped))
	_, err := io.WriteString(w, text.String())
	return err
}
