//go:build unix

package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
	"github.com/nodeobit/nodeobit/cmd/internal/growth"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

var ofWeb = story.OwnedBy("ReplicaSet", "web")

func onSpare(p *corev1.Pod) { p.Spec.NodeName = "spare" }

// rotate drains the story's node from that time on, and starts its pods elsewhere.
func rotate(s *story.Story, at time.Duration, pods ...string) *story.Story {
	s.At(at).Lease(watch.Modified, true).Choose("Drifted").Delete()
	for _, pod := range pods {
		s.Evict(pod)
	}
	s.At(at+10*time.Second).Lease(watch.Modified, true)
	for _, pod := range pods {
		s.Finish(pod).Pod(pod+"-next", ofWeb, onSpare)
	}
	s.At(at+20*time.Second).Terminate().ShutDown().Event("NodeNotReady", "Node is not ready")
	return s.At(at+time.Minute).Gone().Lease(watch.Deleted, true)
}

func withPods(s *story.Story, prefix string, count int) (pods []string) {
	for i := range count {
		pods = append(pods, fmt.Sprint(prefix, "-", i))
		s.Pod(pods[i], ofWeb)
	}
	return pods
}

// rotation has nodes that share one Deployment, and go one after another.
func rotation(apart time.Duration) func(int) []*story.Story {
	return func(nodes int) (all []*story.Story) {
		for i := range nodes {
			name := fmt.Sprint("ip-", i)
			s := story.Named(name)
			all = append(all, rotate(s, time.Minute+time.Duration(i)*apart, withPods(s, name, 3)...))
		}
		return all
	}
}

func reusedName(times int) []*story.Story {
	s := story.New()
	for i := range times {
		at := time.Duration(i) * 10 * time.Minute
		volume := fmt.Sprint("volume-", i)
		pods := withPods(s.Volume(watch.Added, volume), fmt.Sprint("web-", i), 3)
		rotate(s, at+time.Minute, pods...).Volume(watch.Deleted, volume).At(at + 9*time.Minute).Join(true)
	}
	return []*story.Story{s}
}

// reboots drains the node before each, as kured does.
func reboots(times int) []*story.Story {
	s := story.Unmanaged().Pod("cni", story.OwnedBy("DaemonSet", "cni"))
	for i := range times {
		at, pod := time.Duration(i)*20*time.Minute, fmt.Sprint("web-", i)
		s.At(at).Pod(pod, ofWeb).At(at + time.Minute).Cordon(true).Evict(pod).Finish(pod).At(at + 2*time.Minute).ShutDown()
		s.At(at+3*time.Minute).Event("Rebooted", "Node has been rebooted").Ready().Event("NodeReady", "Node is ready").Cordon(false)
	}
	return []*story.Story{s}
}

// flapping is one disruption with many outages, since the node stays tainted.
func flapping(times int) []*story.Story {
	s := story.New().Choose("Drifted")
	for i := range times {
		at, pod := time.Duration(i)*5*time.Minute, fmt.Sprint("web-", i)
		s.At(at+time.Second).Pod(pod, ofWeb).At(at + time.Minute).Evict(pod).Finish(pod)
		s.At(at + 2*time.Minute).Unknown().At(at + 3*time.Minute).Ready()
	}
	return []*story.Story{s}
}

func podStorm(pods int) []*story.Story {
	s := story.New().Pod("web", ofWeb, story.TolerateAll).At(time.Minute).Choose("Drifted").Delete().Terminate().ShutDown()
	for i := range pods {
		s.Reject(fmt.Sprint("web-", i), ofWeb, story.TolerateAll)
	}
	return []*story.Story{s.At(5 * time.Minute).Gone()}
}

// fullNode has a workload and a budget for each pod, and shuts down while they all block its drain.
func fullNode(pods int) []*story.Story {
	s := story.New()
	for i := range pods {
		pod := fmt.Sprint("app-", i)
		s.Pod(pod, story.OwnedBy("ReplicaSet", pod)).Budget(pod, 0)
	}
	s.At(time.Minute).Choose("Drifted").Delete().At(30 * time.Minute).ShutDown()
	for i := range pods {
		s.Kill(fmt.Sprint("app-", i), true)
	}
	return []*story.Story{s.At(32 * time.Minute).Gone()}
}

// auditing returns an audit of the stories' recording, which must find that many disruptions.
func auditing(b *testing.B, stories []*story.Story, disruptions int) func() {
	changes := stories[0].Changes
	for _, s := range stories[1:] {
		changes = append(changes, s.Changes[1:]...) // the first ends the list of pods
	}
	slices.SortStableFunc(changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	var text bytes.Buffer
	for _, c := range changes {
		require.NoError(b, recording.Write(&text, story.Translator, c))
	}
	audit := func(to io.Writer) {
		var stderr bytes.Buffer
		status := cli.Main(b.Context(), []string{"nodeobit", "audit", "-o", "json", "-"}, bytes.NewReader(text.Bytes()), to, &stderr)
		require.Zero(b, status, &stderr)
	}
	var report bytes.Buffer
	audit(&report)
	require.Equal(b, disruptions, bytes.Count(report.Bytes(), []byte(`"coverage":`)))
	return func() { audit(io.Discard) }
}

func BenchmarkGrowthOfAudit(b *testing.B) {
	each, one := func(size int) int { return size }, func(int) int { return 1 }
	for _, shape := range []struct {
		name        string
		size        int
		tell        func(int) []*story.Story
		disruptions func(int) int
	}{
		{"one-deployment", 500, rotation(5 * time.Second), each},
		{"one-wave", 500, rotation(0), each},
		{"reused-name", 120, reusedName, each},
		{"reboots", 100, reboots, each},
		{"flapping", 100, flapping, one},
		{"pod-storm", 1000, podStorm, one},
		{"full-node", 500, fullNode, one},
	} {
		b.Run(shape.name, func(b *testing.B) {
			ofSize := func(size int) func() { return auditing(b, shape.tell(size), shape.disruptions(size)) }
			growth.Compare(b, ofSize(shape.size), ofSize(10*shape.size))
		})
	}
}
