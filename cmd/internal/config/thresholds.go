package config

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// threshold is a flag, and the key of the same name.
type threshold struct {
	name, usage string
	scope       scope
	of          func(*lifecycle.Options, *rules.Settings) pflag.Value
}

func ofModel(name, usage string, field func(*lifecycle.Options) *time.Duration) threshold {
	return threshold{name, usage, everywhere, func(o *lifecycle.Options, _ *rules.Settings) pflag.Value { return (*Duration)(field(o)) }}
}

func ofDuration(name string, s scope, usage string, field func(*rules.Settings) *time.Duration) threshold {
	return threshold{name, usage, s, func(_ *lifecycle.Options, s *rules.Settings) pflag.Value { return (*Duration)(field(s)) }}
}

func ofCount(name string, s scope, usage string, field func(*rules.Settings) *int) threshold {
	return threshold{name, usage, s, func(_ *lifecycle.Options, s *rules.Settings) pflag.Value { return (*count)(field(s)) }}
}

var thresholds = []threshold{
	ofModel("settle", "how long a disruption stays open after its outcome is known",
		func(o *lifecycle.Options) *time.Duration { return &o.Settle }),
	ofModel("drained-after", "how long an emptied, cordoned node must be left alone to count as drained",
		func(o *lifecycle.Options) *time.Duration { return &o.DrainedAfter }),
	ofModel("follow", "how long a workload that lost a pod is awaited, while its disruption stays open",
		func(o *lifecycle.Options) *time.Duration { return &o.Follow }),
	ofDuration("grace-slack", byNamespace, "by how much a grace period may fall short",
		func(s *rules.Settings) *time.Duration { return &s.GraceSlack }),
	ofDuration("drain-stall", byNamespace, "how long a drain may take",
		func(s *rules.Settings) *time.Duration { return &s.DrainStall }),
	ofDuration("outage-slack", byNamespace, "how long a displaced workload may have no pod that serves",
		func(s *rules.Settings) *time.Duration { return &s.OutageSlack }),
	ofCount("storm-pods", byNamespace, "how many of a workload's new pods the dying node must throw out to make a storm",
		func(s *rules.Settings) *int { return &s.StormPods }),
	ofCount("daemonset-recreations", byNamespace, "how often a DaemonSet's pod must be recreated to be cycling",
		func(s *rules.Settings) *int { return &s.DaemonSetRecreations }),
	ofDuration("volume-stall", byPool, "how long volumes may block a drained node",
		func(s *rules.Settings) *time.Duration { return &s.VolumeStall }),
	ofDuration("termination-stall", byPool, "how long a drained node may take to go",
		func(s *rules.Settings) *time.Duration { return &s.TerminationStall }),
	ofDuration("short-life", byPool, "the age under which a consolidated or drifted node was short-lived",
		func(s *rules.Settings) *time.Duration { return &s.ShortLife }),
	ofDuration("overstay", byPool, "how long a planned termination's symptoms are expected",
		func(s *rules.Settings) *time.Duration { return &s.Overstay }),
	ofDuration("linger", byPool, "how long symptoms are still expected after the Node is gone",
		func(s *rules.Settings) *time.Duration { return &s.Linger }),
	ofDuration("join-stall", byPool, "how long a new Node may take to turn Ready; its symptoms are expected for no longer",
		func(s *rules.Settings) *time.Duration { return &s.JoinStall }),
	ofDuration("birth-stall", byPool, "how long a node may take from its NodeClaim's creation until it is initialized",
		func(s *rules.Settings) *time.Duration { return &s.BirthStall }),
	ofDuration("rotation-stall", byPool, "how long a pool with drifted nodes may go without replacing one",
		func(s *rules.Settings) *time.Duration { return &s.RotationStall }),
	ofDuration("surge-limit", byNamespace, "the longest that surge holds an eviction",
		func(s *rules.Settings) *time.Duration { return &s.SurgeLimit }),
	ofDuration("pre-stop-sleep", byNamespace, "how long pre-stop delays a pod's SIGTERM",
		func(s *rules.Settings) *time.Duration { return &s.PreStopSleep }),
	ofDuration("balancer-wait", byPool, "how long await-balancers keeps a node after it was taken out of its load balancers",
		func(s *rules.Settings) *time.Duration { return &s.BalancerWait }),
}

// AddFlags adds a flag for each threshold.
func AddFlags(flags *pflag.FlagSet, model *lifecycle.Options, settings *rules.Settings) {
	for _, t := range thresholds {
		flags.Var(t.of(model, settings), t.name, t.usage)
	}
}

// setting is a threshold with its value in the file.
type setting struct {
	threshold
	text string
}

func readThresholds(n *yaml.Node, narrowest scope) ([]setting, error) {
	var settings []setting
	known := keys{}
	for _, t := range thresholds {
		known[t.name] = scalar(func(text string) error {
			switch {
			case t.scope == everywhere && narrowest != everywhere:
				return fmt.Errorf("%s can only be set for the whole cluster", t.name)
			case t.scope < narrowest:
				return fmt.Errorf("%s is about a node, so it can be set for a pool but not for a namespace", t.name)
			}
			settings = append(settings, setting{t, text})
			return t.of(&lifecycle.Options{}, &rules.Settings{}).Set(text)
		})
	}
	err := known.read(n)
	return settings, err
}

// Duration is a flag value that cannot be negative.
type Duration time.Duration

func (d *Duration) String() string { return time.Duration(*d).String() }

// Type names the value in a help text.
func (d *Duration) Type() string { return "duration" }

// Set parses the value.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration such as 90s or 10m", text)
	}
	*d = Duration(parsed)
	return nil
}

// count is at least 1.
type count int

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "int" }

func (c *count) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil || parsed < 1 {
		return fmt.Errorf("%q is not a whole number of 1 or more", text)
	}
	*c = count(parsed)
	return nil
}
