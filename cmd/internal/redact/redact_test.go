package redact

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

func sample() rules.Obituary {
	var o rules.Obituary
	o.Subject = lifecycle.Subject{Node: "ip-10-0-0-1.ec2.internal", Claim: "payments-abcde", ProviderID: "aws:///us-east-1a/i-0123abc"}
	o.Traits = lifecycle.Traits{Pool: "payments", Zone: "us-east-1a", InstanceType: "m5.2xlarge", CapacityType: "spot"}
	o.Cause, o.Reason, o.Disruptor, o.TraceID = lifecycle.CauseDrifted, "AMIDrift", "alice@example.com", strings.Repeat("ab", 16)
	o.Pods = []lifecycle.Pod{
		{Name: "ledger-0", Profile: lifecycle.Profile{Namespace: "acme", Owner: "ledger", OwnerKind: "StatefulSet", Labels: "team=rocket"}},
		{Name: "it's <b>odd`", Profile: lifecycle.Profile{Namespace: "default", Owner: "drain"}},
	}
	o.Steps = []lifecycle.Step{{Name: lifecycle.StepEvict, Pod: "acme/ledger-0"}}
	o.Facts = lifecycle.Facts{{Kind: lifecycle.Replaces, Stamp: o.TraceID,
		Source: lifecycle.Source{File: "/home/alice/prod eu.log", Line: 7}}, {Stamp: "44"}}
	return o
}

func TestFieldsAgree(t *testing.T) {
	original := sample()
	o := alone(original)
	assert.Equal(t, sample(), original, "the original was changed")
	assert.Equal(t, lifecycle.Subject{Node: "node-1", Claim: "nodeclaim-1", ProviderID: "aws:///zone-1/id-1"}, o.Subject)
	assert.Equal(t, lifecycle.Traits{Pool: "pool-1", Zone: "zone-1", InstanceType: "m5.2xlarge", CapacityType: "spot"}, o.Traits)
	assert.Equal(t, lifecycle.Attribution{Cause: lifecycle.CauseDrifted, Reason: "AMIDrift", Disruptor: "actor-1"}, o.Attribution)
	assert.Equal(t, lifecycle.Profile{Namespace: "namespace-1", Owner: "workload-1", OwnerKind: "StatefulSet"}, o.Pods[0].Profile)
	assert.Equal(t, o.Pods[0].Key(), o.Steps[0].Pod)
	assert.Equal(t, lifecycle.Source{File: "file-1", Line: 7}, o.Facts[0].Source)
	assert.Regexp(t, `^[0-9a-f]{32}$`, o.TraceID)
	assert.NotEqual(t, original.TraceID, o.TraceID)
	assert.Equal(t, o.TraceID, o.Facts[0].Stamp)
}

func TestSentences(t *testing.T) {
	becomes := func(text, want string) {
		t.Helper()
		assert.Equal(t, want, New(Contents{Obituaries: []rules.Obituary{sample()}}, nil).sentence(text))
	}
	stays := func(text string) { t.Helper(); becomes(text, text) }
	becomes("acme/ledger-0 of ledger, on ip-10-0-0-1.ec2.internal.", "namespace-1/pod-1 of workload-1, on node-1.")
	becomes("`kubectl get pods --field-selector spec.nodeName=ip-10-0-0-1.ec2.internal`",
		"`kubectl get pods --field-selector spec.nodeName=node-1`")
	becomes("default/it's <b>odd` and `kubectl describe pod 'it'\\''s <b>odd'`", "default/pod-2 and `kubectl describe pod 'pod-2'`")
	becomes("see /home/alice/prod eu.log:7", "see file-1:7")
	becomes("dial 10.1.2.3:443, [fd00::12]:80 or 10.1.2.3", "dial address-1:443, [address-2]:80 or address-1")
	becomes("https://api.corp.example/x by bob@corp", "https://name-1/name-2 by name-3")
	becomes("arn:aws:iam::123456789012:role, 0b7c9a52-1d0e-4c3b-9a77-5f1e2d3c4b5a", "arn:aws:iam::name-1:role, name-2")
	stays("The drain took 2m10s; it got 44 of its 90 seconds (0.4s) at 2026-03-01 12:00:05 UTC on m5.2xlarge.")
	stays("has karpenter.sh/do-not-disrupt; use karpenter.sh/unregistered:NoExecute, since 1.2")
}

func TestMessageDropsQuotations(t *testing.T) {
	r := New(Contents{Obituaries: nil}, []string{"prod/eu.log"})
	assert.Equal(t, "file-1: line 4: \"…\"\ncut: \"…\"\nnext",
		r.Message("prod/eu.log: line 4: \"acme \\\"secret\\\"\"\ncut: \"acme\nnext"))
}

func TestMessageHidesNamesThatNoObituaryHas(t *testing.T) {
	assert.Equal(t, "joined name-1 to name-2; set --log-zone", New(Contents{Obituaries: nil},
		nil).Message("joined apps-abcde to ip-10-0-0-9; set --log-zone"))
}

func TestMessagesWithNamesThatReadAsOurWords(t *testing.T) {
	var o rules.Obituary
	o.Node, o.Claim = "30", "file"
	o.Pods = []lifecycle.Pod{{Name: "3", Profile: lifecycle.Profile{Namespace: "records"}}}
	for text, want := range map[string]string{
		"2025-03-11: it has no entries":                   "file-1: it has no entries",
		"stat log: no such file or directory":             "stat file-2: no such file or directory",
		"log: skipped 30, first at line 3":                "file-2: skipped 30, first at line 3",
		"joined the NodeClaim file to the node 30, which": "joined the NodeClaim nodeclaim-1 to the node node-1, which",
		"joined the NodeClaim orion to the node 4815":     "joined the NodeClaim name-1 to the node name-2",
		"sending the trace of 30: it failed":              "sending the trace of node-1: it failed",
		"open acme/2025/log: permission denied":           "open name-1/name-2/file-2: permission denied",
	} {
		assert.Equal(t, want, New(Contents{Obituaries: []rules.Obituary{o}}, []string{"2025-03-11", "log"}).Message(text))
	}
}

func TestActionsNameNothing(t *testing.T) {
	for detail, want := range map[string]string{
		"evict billing/7 (a PodDisruptionBudget does not allow it)": "evict name-1/name-2 (a PodDisruptionBudget does not allow it)",
		"cordon the node (3 other nodes are being drained)":         "cordon the node (3 other nodes are being drained)",
		"evict default/7 (it has karpenter.sh/do-not-disrupt)":      "evict default/name-1 (it has karpenter.sh/do-not-disrupt)",
		"cordon the node (paused: 25 or more nodes are lost)":       "cordon the node (paused: 25 or more nodes are lost)",
		`cordon the node (nodes "7" is forbidden)`:                  "cordon the node (…)",
		"cordon the node (denied: Acme has a freeze)":               "cordon the node (…)",
	} {
		var o rules.Obituary
		o.Actions = []lifecycle.Action{{Detail: detail, Result: lifecycle.ActionWithheld}}
		if strings.HasSuffix(want, "(…)") {
			o.Actions[0].Result = lifecycle.ActionFailed
		}
		assert.Equal(t, want, alone(o).Actions[0].Detail)
	}
}

func TestAnotherProgramsMessageGoesAsAWhole(t *testing.T) {
	const said = "0/3 nodes are available: 3 node(s) had untolerated taint {team: rocket}"
	o := sample()
	o.Impact = []lifecycle.Impact{
		{Obstacle: lifecycle.Obstacle{Reason: lifecycle.Unschedulable, Pod: "ledger-0", Detail: said}},
		{Obstacle: lifecycle.Obstacle{Reason: lifecycle.CrashLoops, Detail: "CrashLoopBackOff"}},
	}
	o.Findings = []rules.Finding{{Message: "its new pod acme/ledger-0 has no node (" + said + ")."}}
	o = alone(o)
	assert.Equal(t, lifecycle.Obstacle{Reason: lifecycle.Unschedulable, Pod: "pod-1", Detail: "message-1"}, o.Impact[0].Obstacle)
	assert.Equal(t, "CrashLoopBackOff", o.Impact[1].Obstacle.Detail)
	assert.Equal(t, "its new pod namespace-1/pod-1 has no node (message-1).", o.Findings[0].Message)
}

func TestAliasIsNeverARealName(t *testing.T) {
	var a, b rules.Obituary
	a.Node, b.Node = "node-2", "node-1"
	r := New(Contents{Obituaries: []rules.Obituary{a, b}}, nil)
	assert.Equal(t, []string{"node-3", "node-4"}, []string{one(r, a).Node, one(r, b).Node})
}

// fill gives every string that is not one of our constants a different name of letters alone, which no shape gives away.
func fill(v reflect.Value, h handling, next *int) {
	switch v.Kind() {
	case reflect.String:
		*next++
		if !isEnumeration(v.Type()) && h.treatment != public && h.treatment != prose {
			v.SetString("secret" + strings.Repeat("x", *next))
		}
	case reflect.Struct:
		for i, h := range layoutOf(v.Type()).fields {
			fill(v.Field(i), h, next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), h, next)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), h, next)
	}
}

func TestEveryFieldOfAnObituary(t *testing.T) {
	var o rules.Obituary
	fill(reflect.ValueOf(&o).Elem(), handling{}, new(int))
	o.Findings[0].Message = o.Pods[0].Owner + " on " + o.Node
	require.Greater(t, strings.Count(fmt.Sprint(o), "secret"), 30)

	redacted := alone(o)
	text, err := json.Marshal(redacted)
	require.NoError(t, err)
	assert.NotContains(t, string(text)+fmt.Sprint(redacted), "secret")
}

func TestFieldsThatNobodyThoughtOf(t *testing.T) {
	type label string
	type future struct {
		Typed   label
		Message string
		Pointer *string
		Map     map[string][]string
		Any     any
		Array   [1]string
		Bytes   []byte
		At      time.Time
		private string
	}
	secret, at := "secret", time.Unix(1, 0)
	before := future{"secret", "a secret", &secret, map[string][]string{secret: {secret}}, secret, [1]string{secret},
		[]byte(secret), at, secret}
	after := before
	rewrite(reflect.ValueOf(&after).Elem(), handling{}, func(h handling, _ string) string {
		assert.Equal(t, named, h.treatment)
		return "x"
	})
	x := "x"
	assert.Equal(t, future{"x", x, &x, map[string][]string{x: {x}}, x, [1]string{x}, nil, at, ""}, after)
	assert.Equal(t, "secret", *before.Pointer)
	assert.Equal(t, []string{"secret"}, before.Map["secret"])
}

func BenchmarkRedact(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			all := make([]rules.Obituary, n)
			for i := range all {
				o := sample()
				o.Node, o.TraceID, o.Pods[0].Name = fmt.Sprint("ip-", i), fmt.Sprintf("%032x", i), fmt.Sprint("ledger-", i)
				o.Findings = []rules.Finding{{Message: "The drain took 12m, waiting for " + o.Pods[0].Key() + " on " + o.Node + "."}}
				all[i] = o
			}
			for b.Loop() {
				r := New(Contents{Obituaries: all}, nil)
				for _, o := range all {
					one(r, o)
				}
			}
		})
	}
}

func one(r *Redactor, o rules.Obituary) rules.Obituary {
	return r.Contents(Contents{Obituaries: []rules.Obituary{o}}).Obituaries[0]
}

func alone(o rules.Obituary) rules.Obituary {
	return one(New(Contents{Obituaries: []rules.Obituary{o}}, nil), o)
}

func TestANameThatOnlyASentenceHas(t *testing.T) {
	contents := Contents{Forecast: &check.Result{Findings: []check.Finding{{
		Message: "The NodeClaim zebra-qkcwq of the pool zebra is blocked.", Fix: "Look: `kubectl describe nodeclaim okapi-bcdfg`",
	}}}}
	f := New(contents, nil).Contents(contents).Forecast.Findings[0]
	assert.Equal(t, "The NodeClaim name-1 of the pool name-2 is blocked.", f.Message)
	assert.Equal(t, "Look: `kubectl describe nodeclaim name-3`", f.Fix)
}

func TestAProgramIsNoCluster(t *testing.T) {
	assert.Equal(t, "the log of Cluster Autoscaler, in the cluster name-1",
		New(Contents{}, nil).Message("the log of Cluster Autoscaler, in the cluster Zebra"))
}
