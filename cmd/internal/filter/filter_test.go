package filter_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var now = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

func obituaries() []rules.Obituary {
	var old, lost, stuck rules.Obituary
	old.Subject = lifecycle.Subject{Node: "ip-10-0-0-1.ec2.internal", Claim: "apps-abcde", ProviderID: "aws:///us-east-1a/i-0123"}
	old.TraceID, old.Pool, old.Cause, old.End = "old", "apps", lifecycle.CauseDrifted, now.AddDate(0, 0, -3)
	old.Pods = []lifecycle.Pod{{Name: "web-5d9-x", Profile: lifecycle.Profile{Namespace: "shop", Owner: "web"}}}
	old.Findings = []rules.Finding{{Rule: rules.ShortLivedNode, Severity: rules.Info}}

	lost.Node, lost.TraceID, lost.Cause, lost.End = "ip-10-0-0-11.ec2.internal", "lost", lifecycle.CauseInstanceLost, now.Add(-time.Hour)
	lost.Pods = []lifecycle.Pod{{Name: "web-0", Profile: lifecycle.Profile{Namespace: "blog"}}}
	lost.Findings = []rules.Finding{{Rule: rules.NodeLost, Severity: rules.Critical}}

	stuck.Claim, stuck.TraceID, stuck.Pool = "gpu-zzzzz", "stuck", "gpu"
	stuck.Cause, stuck.Start = lifecycle.CauseDrifted, now.AddDate(0, 0, -30)
	return []rules.Obituary{old, lost, stuck}
}

func parse(args ...string) (*filter.Filter, error) {
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	f := filter.New(flags)
	return f, flags.Parse(args)
}

func TestKeeps(t *testing.T) {
	keeps := func(want string, args ...string) {
		t.Helper()
		f, err := parse(args...)
		require.NoError(t, err)
		var got []string
		for _, o := range f.Apply(obituaries(), now) {
			got = append(got, o.TraceID)
		}
		assert.Equal(t, want, strings.Join(got, " "), args)
	}
	keeps("old lost stuck")
	keeps("old", "--node", "ip-10-0-0-1.ec2.internal")
	keeps("old", "--node", "ip-10-0-0-1")
	keeps("old", "--node", "i-0123")
	keeps("old", "--node", "node/ip-10-0-0-1")
	keeps("old stuck", "--node", "apps-abcde, gpu-*")
	keeps("lost stuck", "--node", "lost", "--node", "nodeclaim.karpenter.sh/gpu-zzzzz")
	keeps("", "--node", "ip-10")
	keeps("old", "--pod", "web")
	keeps("old", "--pod", "shop/web-5d9-x")
	keeps("old", "--pod", "pod/web-5d9-x")
	keeps("old lost", "--pod", "web*")
	keeps("lost", "--pod", "blog/*")
	keeps("", "--pod", "blog/web")
	keeps("old stuck", "--pool", "*")
	keeps("stuck", "--cause", "drifted", "--pool", "gpu")
	keeps("old lost", "--finding", "info")
	keeps("lost", "--finding", "warning")
	keeps("old", "--finding", "short-lived-node")
	keeps("stuck", "--since", "30m")
	keeps("lost stuck", "--since", "2d23h")
	keeps("old lost stuck", "--since", "3d")
	keeps("lost stuck", "--since", "2026-03-10")
	keeps("lost stuck", "--since", "2026-03-10 11:00:00 UTC")
	keeps("stuck", "--since", "2026-03-10T10:30:00-01:00")
}

func TestRefuses(t *testing.T) {
	refuses := func(says string, args ...string) {
		t.Helper()
		_, err := parse(args...)
		assert.ErrorContains(t, err, says)
	}
	refuses("use underutilized, empty", "--cause", "drift")
	refuses("node-lost", "--finding", "lost")
	refuses("neither a name nor a pattern", "--node", "a[")
	refuses("neither a name nor a pattern", "--pod", "")
	for _, since := range []string{"yesterday", "-1h", "0s", "7", "2026-13-01", "7dd", "99999999d"} {
		refuses("neither a duration", "--since="+since)
	}
}
