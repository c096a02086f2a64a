package cli

import "github.com/spf13/cobra"

// newWait is the keeper pod's command, since nodeobit's image has no other program.
func newWait() *cobra.Command {
	return &cobra.Command{
		Use:    "wait",
		Short:  "Do nothing until stopped",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}
}
