// Package programs finds, installs or builds the programs that the cluster tests run.
package programs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"
)

var resolved sync.Map // program name to func() (string, error)

// Path returns the program from PATH, else from conda-forge, else built from its pinned Go module.
func (p Program) Path(t testing.TB) string {
	t.Helper()
	return resolveOnce(t, p.name, p.resolve)
}

func resolveOnce(t testing.TB, name string, resolve func() (string, error)) string {
	t.Helper()
	once, _ := resolved.LoadOrStore(name, sync.OnceValues(resolve))
	path, err := once.(func() (string, error))()
	require.NoError(t, err, "getting %s", name)
	return path
}

func (p Program) resolve() (string, error) {
	if path, err := exec.LookPath(p.name); err == nil && (p.usable == nil || p.usable(path)) {
		return path, nil
	}
	if _, err := exec.LookPath("micromamba"); err == nil && p.conda != "" {
		path, err := p.install()
		if err == nil {
			return path, nil
		}
		fmt.Fprintf(os.Stderr, "%s is not to be had from conda-forge: %v\n", p.name, err)
	}
	return p.build()
}

func (p Program) install() (string, error) {
	prefix, err := cached(strings.ReplaceAll(p.conda, "=", "-"), func(dir string) error {
		return run("", "micromamba", "create", "--yes", "--quiet", "--prefix", dir, "--override-channels",
			"--channel", "conda-forge", p.conda)
	})
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(prefix, "bin", p.name))
}

func (p Program) build() (string, error) {
	root, err := repositoryRoot()
	if err != nil {
		return "", err
	}
	source := filepath.Join(root, "test", "tools", p.module)
	digest, err := p.digest(source)
	if err != nil {
		return "", err
	}
	dir, err := cached(p.name+"-"+digest, func(dir string) error {
		return goBuild(source, p.pkg, filepath.Join(dir, p.name), slices.Concat([]string{"-ldflags=-s -w"}, p.flags)...)
	})
	return filepath.Join(dir, p.name), err
}

// digest changes with the pinned versions, the source and the flags.
func (p Program) digest(source string) (string, error) {
	files, err := filepath.Glob(filepath.Join(source, "*.go"))
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	sum.Write([]byte(strings.Join(p.flags, " ")))
	for _, file := range append(files, filepath.Join(source, "go.mod")) {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil)), nil
}

// cached returns a directory of the cache, which fill creates the first time. Other processes wait on a file lock.
func cached(name string, fill func(dir string) error) (string, error) {
	home, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(home, "nodeobit-test", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "preparing %s, once\n", dir)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(complete, nil, 0o600)
}

func goBuild(dir, pkg, output string, flags ...string) error {
	return run(dir, "go", slices.Concat([]string{"build", "-buildvcs=false", "-o", output}, flags, []string{pkg})...)
}

func run(dir, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// Root is the top of the repository.
func Root(t testing.TB) string {
	t.Helper()
	return resolveOnce(t, "the repository's root", repositoryRoot)
}

func repositoryRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "tools")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("the tests must run inside the repository"), err)
}

// etcdIsRecent wants 3.5.13, before which the API server turns off streaming lists and consistent reads from its cache.
func etcdIsRecent(path string) bool {
	output, _ := exec.Command(path, "--version").Output()
	found, err := version.ParseGeneric(regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(output)))
	return err == nil && found.AtLeast(version.MustParseGeneric("3.5.13"))
}

// kubectlFits wants one within a minor version of the API server, as Kubernetes does.
func kubectlFits(path string) bool {
	output, _ := exec.Command(path, "version", "--client").Output()
	return regexp.MustCompile(`Client Version: v1\.3[345]\.`).Match(output)
}
