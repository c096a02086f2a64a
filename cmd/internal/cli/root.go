// Package cli is nodeobit's command line: one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/internal/plain"
)

const (
	exitFindings = 1
	exitError    = 2
)

// Main runs the command line, program name included, and returns the exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	invoke(root, args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	for line := range strings.Lines(strings.TrimSpace(err.Error())) {
		line = strings.TrimSpace(line)
		if line != "" {
			warn(stderr, "%s", line)
		}
	}
	if errors.Is(err, errFindings) {
		return exitFindings
	}
	return exitError
}

// Commands lists the subcommands, for the reference page.
func Commands() []*cobra.Command { return newRoot().Commands() }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "nodeobit",
		Short: "An obituary for every node that leaves a Kubernetes cluster",
		Long: `nodeobit turns each node's disruption into one trace that says why the node went, what
happened in which order, who was hurt, and whether anyone should have been paged.`,
		Example: `  # Watch the current cluster, and print each obituary
  nodeobit run

  # Ask an installed nodeobit
  nodeobit ui
  nodeobit list --since 24h
  nodeobit why ip-10-0-12-34.ec2.internal

  # Record now, judge later
  nodeobit record --output watch.jsonl.gz
  nodeobit audit watch.jsonl.gz`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRun(),
		newAudit(),
		newRecord(),
		newList(),
		newWhy(),
		newUI(),
		newCheck(),
		newDoctor(),
		newCleanup(),
		newVersion(),
		newWait(),
	)
	return root
}

const warningPrefix = "nodeobit: "

// warn writes one line for people. There is nowhere to report that it failed.
func warn(stderr io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(stderr, warningPrefix+plain.Text(fmt.Sprintf(format, args...)))
}
