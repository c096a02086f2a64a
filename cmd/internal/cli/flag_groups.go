package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups lists a command's flags under headings in its help.
type flagGroups struct {
	cmd      *cobra.Command
	headings []string
	flags    map[string]*pflag.FlagSet
	placed   map[string]bool
}

func groupFlags(cmd *cobra.Command) *flagGroups {
	g := &flagGroups{cmd: cmd, flags: map[string]*pflag.FlagSet{}, placed: map[string]bool{}}
	cmd.SetUsageFunc(g.usage)
	return g
}

// call gives a heading to the flags that were added since the last call.
func (g *flagGroups) call(heading string) {
	group := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	g.cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !g.placed[flag.Name] {
			g.placed[flag.Name] = true
			group.AddFlag(flag)
		}
	})
	g.headings, g.flags[heading] = append(g.headings, heading), group
}

func (g *flagGroups) usage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, heading := range g.headings {
		fmt.Fprintf(&text, "\n%s:\n%s", heading, g.flags[heading].FlagUsages())
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}
