package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/redact"
)

// heldWarnings keeps back what a command writes to standard error until the names in it are known.
type heldWarnings struct {
	text   strings.Builder
	stderr io.Writer
}

func (h *heldWarnings) hold(cmd *cobra.Command) {
	h.stderr = cmd.ErrOrStderr()
	cmd.SetErr(&h.text)
}

// release writes the warnings redacted, and redacts the error.
func (h *heldWarnings) release(cmd *cobra.Command, redactor *redact.Redactor, err error) error {
	cmd.SetErr(h.stderr)
	_, _ = io.WriteString(h.stderr, redactor.Message(h.text.String()))
	if err != nil {
		return errors.New(redactor.Message(err.Error()))
	}
	return nil
}
