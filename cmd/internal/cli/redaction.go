package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/redact"
)

// delayedWarnings keeps back what a command writes to standard error until the names in it are known.
type delayedWarnings struct {
	text   strings.Builder
	stderr io.Writer
}

func (w *delayedWarnings) capture(cmd *cobra.Command) {
	w.stderr = cmd.ErrOrStderr()
	cmd.SetErr(&w.text)
}

// release writes the warnings redacted, and redacts the error.
func (w *delayedWarnings) release(cmd *cobra.Command, redactor *redact.Redactor, err error) error {
	cmd.SetErr(w.stderr)
	_, _ = io.WriteString(w.stderr, redactor.Message(w.text.String()))
	if err != nil {
		return errors.New(redactor.Message(err.Error()))
	}
	return nil
}
