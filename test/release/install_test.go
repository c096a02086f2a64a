package release_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

const module = "github.com/nodeobit/nodeobit"

// A replace directive, or an embedded file that the module's archive leaves out, would break this and no other build.
func TestGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	repository, bin := t.TempDir(), t.TempDir()
	// The module cache is the user's, so that no dependency is compiled again. No real release can have this version.
	version := "v0.0.0-test" + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() { forget(t, version) })
	git := func(args ...string) {
		output(t, process.Spec{Path: "git", Args: append([]string{
			"-C", programs.Root(t), "--git-dir", repository, "--work-tree", ".",
			"-c", "user.name=test", "-c", "user.email=test@example.com",
		}, args...)})
	}
	git("init", "--quiet")
	git("add", "--all")
	git("commit", "--quiet", "--message", "The working tree")
	git("tag", version)

	// The compiler's and the linker's flags only save time.
	install := exec.Command("go", "install", "-modcacherw", "-gcflags="+module+"/...=-N -l", "-ldflags=-s -w",
		module+"/cmd/nodeobit@"+version)
	install.Dir = bin
	install.Env = append(os.Environ(), "GOBIN="+bin, "GOPRIVATE="+module, "GONOPROXY="+module, "GONOSUMDB="+module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	said, err := install.CombinedOutput()
	require.NoError(t, err, string(said))

	assert.Contains(t, output(t, process.Spec{Path: filepath.Join(bin, "nodeobit"), Args: []string{"version"}}), "nodeobit "+version+" ")
}

// forget takes the version out of the module cache, with Go's clone of the repository.
func forget(t *testing.T, version string) {
	folder, err := exec.Command("go", "env", "GOMODCACHE").Output()
	require.NoError(t, err)
	cache := strings.TrimSpace(string(folder))
	downloads := filepath.Join(cache, "cache/download", module, "@v")
	left, _ := filepath.Glob(filepath.Join(downloads, version+".*"))
	left = append(left, filepath.Join(downloads, "list"), filepath.Join(cache, module+"@"+version))
	clones, _ := filepath.Glob(filepath.Join(cache, "cache/vcs/*.info"))
	for _, info := range clones {
		if origin, _ := os.ReadFile(info); strings.HasSuffix(string(origin), "https://"+module) {
			left = append(left, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range left {
		assert.NoError(t, os.RemoveAll(path))
	}
}
