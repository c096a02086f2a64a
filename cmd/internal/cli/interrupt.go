package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

var errInterrupted = errors.New("interrupted")

// interruptible ends a command at an interrupt, wherever it is. The work is left to end with the process,
// so this is only for commands that have nothing to save or undo.
func interruptible(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, done := cmd.Context(), make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		select {
		case err := <-done:
			if ctx.Err() == nil {
				return err
			}
		case <-ctx.Done():
		}
		return errInterrupted
	}
}
