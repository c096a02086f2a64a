package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

// pack runs the second half of make release. The first compiles for four platforms, which takes minutes.
func pack(t *testing.T, version string, env ...string) (dist string) {
	t.Helper()
	dist = t.TempDir()
	for _, platform := range []string{"linux_amd64", "darwin_arm64"} {
		require.NoError(t, os.Mkdir(filepath.Join(dist, platform), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dist, platform, "nodeobit"), []byte(platform), 0o700))
	}
	output(t, process.Spec{
		Path: filepath.Join(programs.Root(t), "deploy/package.sh"), Args: []string{version, dist},
		Env: append(env, "SOURCE_DATE_EPOCH=1700000000"),
	})
	return dist
}

func output(t *testing.T, spec process.Spec) string {
	t.Helper()
	result := process.Run(t, spec)
	require.Zero(t, result.ExitCode, result.Stderr)
	return result.Stdout
}

func contentOf(t *testing.T, dist, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dist, name))
	require.NoError(t, err)
	return content
}

func renderPackage(t *testing.T, pattern string) string {
	t.Helper()
	packages, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, packages, 1)
	template := helm.Release(t, "template")
	template.Args = append(template.Args, packages[0])
	return output(t, template)
}

func TestChartOfAnUntaggedCommitIsTheChartAsItIs(t *testing.T) {
	t.Parallel()
	assert.Equal(t, output(t, helm.Command(t, "template")), renderPackage(t, filepath.Join(pack(t, "03708f7-dirty"), "*.tgz")))
}

func TestChartOfAReleaseUsesItsImage(t *testing.T) {
	t.Parallel()
	dist := pack(t, "v1.2.3-rc.1", "IMAGE_REPOSITORY=registry.example.com/team/nodeobit")
	assert.Contains(t, renderPackage(t, filepath.Join(dist, "nodeobit-1.2.3-rc.1.tgz")),
		`image: "registry.example.com/team/nodeobit:1.2.3-rc.1"`)
}

func TestKrewManifestNamesArchivesThatKrewTakes(t *testing.T) {
	t.Parallel()
	dist := pack(t, "v1.2.3")
	var plugin struct {
		Spec struct {
			Version   string
			Platforms []struct {
				Selector         metav1.LabelSelector
				URI, SHA256, Bin string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(contentOf(t, dist, "obit.yaml"), &plugin))
	assert.Equal(t, "v1.2.3", plugin.Spec.Version)
	require.Len(t, plugin.Spec.Platforms, 2)
	for _, p := range plugin.Spec.Platforms {
		folder, name := path.Split(p.URI)
		assert.Equal(t, "https://"+module+"/releases/download/v1.2.3/", folder)
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(contentOf(t, dist, name))), p.SHA256)
		archive := filepath.Join(dist, name)
		assert.Equal(t, p.Selector.MatchLabels["os"]+"_"+p.Selector.MatchLabels["arch"],
			output(t, process.Spec{Path: "tar", Args: []string{"-xzOf", archive, p.Bin}}))
		for entry := range strings.Lines(output(t, process.Spec{Path: "tar", Args: []string{"-tzvf", archive}})) {
			assert.True(t, strings.HasPrefix(entry, "-"), "krew refuses a link: %s", entry)
		}
	}
}

func TestEveryFileHasAChecksumThatIsAlwaysTheSame(t *testing.T) {
	t.Parallel()
	dist := pack(t, "v1.2.3")
	checksums := string(contentOf(t, dist, "checksums.txt"))
	entries, err := os.ReadDir(dist)
	require.NoError(t, err)
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != "checksums.txt" {
			assert.Contains(t, checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256(contentOf(t, dist, entry.Name())), entry.Name()))
		}
	}
	assert.Equal(t, checksums, string(contentOf(t, pack(t, "v1.2.3"), "checksums.txt")))
}
