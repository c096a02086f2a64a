package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups lists a command's flags under headings in its help.
type flagGroups struct {
	cmd *cobra.Command
	// groups are named after their headings.
	groups []*pflag.FlagSet
}

func groupFlags(cmd *cobra.Command) *flagGroups {
	g := &flagGroups{cmd: cmd}
	cmd.SetUsageFunc(g.usage)
	return g
}

// call gives a heading to the flags that were added since the last call.
func (g *flagGroups) call(heading string) {
	group := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	g.cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		hasIt := func(earlier *pflag.FlagSet) bool { return earlier.Lookup(flag.Name) != nil }
		if !slices.ContainsFunc(g.groups, hasIt) {
			group.AddFlag(flag)
		}
	})
	g.groups = append(g.groups, group)
}

func (g *flagGroups) usage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, group := range g.groups {
		fmt.Fprintf(&text, "\n%s:\n%s", group.Name(), group.FlagUsages())
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}
