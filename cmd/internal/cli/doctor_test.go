package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/doctor"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDoctorReadsTheArgumentsOfRun(t *testing.T) {
	settings, err := readRunArguments([]string{
		"run", "--config", "/only/in/the/pod", "--leader-elect", "-n", "ops", "--of-a-later-release=1", "--cluster-name", "prod",
		"--enforce=surge,announce", "--max-silences=$(LIMIT)", "--alertmanager-url=http://am", "--silence-scope=env=eu",
	})
	require.NoError(t, err)
	assert.Equal(t, doctor.Settings{
		Actions: []rules.ActionName{"surge", "announce"}, ClusterName: "prod", LeaderElection: true, MetricsAddress: ":8080",
		WebhookName: "nodeobit-webhook", AlertmanagerURL: "http://am", SilenceScope: map[string]string{"env": "eu"},
	}, settings)

	_, err = readRunArguments([]string{"--webhook-url=http://user:hunter2@host"})
	assert.EqualError(t, err, "this release cannot read the value of --webhook-url")
}
