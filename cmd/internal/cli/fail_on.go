package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nodeobit/nodeobit/rules"
)

// errFindings ends a command that worked, and found what --fail-on names.
var errFindings = errors.New("findings at or above --fail-on")

// failOn is the flag of that name.
type failOn struct{ floor rules.Severity }

func (f *failOn) addTo(flags *pflag.FlagSet) {
	flags.Func("fail-on", "exit 1 on a finding of this `severity` or worse: critical, warning or info", func(text string) (err error) {
		f.floor, err = rules.ParseSeverity(text)
		return err
	})
}

func (f *failOn) isSet() bool { return f.floor != "" }

// verdict fails closed: if anything is in doubt, having found nothing proves nothing.
func (f *failOn) verdict(worst rules.Severity, doubts []string) error {
	switch {
	case !f.isSet():
		return nil
	case len(doubts) > 0:
		return fmt.Errorf("--fail-on gives no verdict, because:\n%s", strings.Join(doubts, "\n"))
	case worst.AtLeast(f.floor):
		return errFindings
	}
	return nil
}
