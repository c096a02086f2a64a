// Package process runs the programs of a test as children that do not outlive it.
package process

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Spec says how to run a program.
type Spec struct {
	Path string
	Args []string
	// Env has NAME=value pairs. Of the test's own environment, a child gets only PATH and TMPDIR.
	Env []string
	// Dir is the working directory, if not the test's own.
	Dir string
	// Stdin is the whole of the standard input.
	Stdin string
	// Ready reports whether the program serves. Nil means at once.
	Ready func() bool
}

// Process is a program that can be stopped and started again. A change to Spec applies at the next start.
type Process struct {
	Spec

	t      testing.TB
	dir    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// New prepares a program without starting it. It is killed when the test ends, and its output is shown on failure.
func New(t testing.TB, spec Spec) *Process {
	t.Helper()
	p := &Process{Spec: spec, t: t, dir: Dir(t, filepath.Base(spec.Path))}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			showTail(t, filepath.Join(p.dir, "stdout"))
			showTail(t, filepath.Join(p.dir, "stderr"))
		}
	})
	return p
}

// Start runs a program and waits until it is ready.
func Start(t testing.TB, spec Spec) *Process {
	t.Helper()
	p := New(t, spec)
	p.Start()
	return p
}

// Run runs a command to its end.
func Run(t testing.TB, spec Spec) Result {
	t.Helper()
	p := New(t, spec)
	p.Launch()
	code := p.Wait()
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), ExitCode: code}
}

// HTTPReady is a readiness check that wants status 200 from the URL.
func HTTPReady(url string) func() bool {
	client := &http.Client{Timeout: 5 * time.Second}
	return func() bool {
		response, err := client.Get(url)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
}

// Start runs the program, for the first time or again, and waits until it is ready.
func (p *Process) Start() {
	p.t.Helper()
	p.Launch()
	p.WaitReady()
}

// Launch runs the program and does not wait for it to be ready.
func (p *Process) Launch() {
	p.t.Helper()
	require.False(p.t, p.Running(), "%s is already running", p.name())
	stdout, stderr := p.openLog("stdout"), p.openLog("stderr")
	defer func() { require.NoError(p.t, errors.Join(stdout.Close(), stderr.Close())) }()

	cmd := exec.Command(p.Path, p.Args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "HOME=" + p.dir}, p.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.Stdin), stdout, stderr
	cmd.Dir, cmd.SysProcAttr = p.Dir, dieWithParent()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent-death signal follows the thread that forked, so that thread must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // Wait reports the exit code.
	}()
	require.NoError(p.t, <-started)
	p.cmd, p.exited = cmd, exited
}

// WaitReady waits for the readiness check, and fails at once if the program exits first.
func (p *Process) WaitReady() {
	p.t.Helper()
	if p.Ready == nil {
		return
	}
	wait.Until(p.t, p.name()+" to be ready", func() bool {
		require.True(p.t, p.Running(), "%s exited before it was ready", p.name())
		return p.Ready()
	})
}

// Running reports whether the program has started and not exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.Started()
	}
}

// Started reports whether the program has ever been started.
func (p *Process) Started() bool { return p.cmd != nil }

// PID is the process ID of the latest start.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, such as SIGSTOP to freeze the program and SIGCONT to thaw it.
func (p *Process) Signal(signal syscall.Signal) {
	if p.Running() {
		_ = p.cmd.Process.Signal(signal) // It fails only if the program has just exited.
	}
}

// Wait waits for the program to exit. The code is -1 if a signal ended it.
func (p *Process) Wait() (exitCode int) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(wait.Limit):
		p.t.Fatalf("%s did not exit within %s", p.name(), wait.Limit)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM and waits for the exit.
func (p *Process) Stop() (exitCode int) {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	if p.Running() {
		p.Signal(syscall.SIGKILL)
		<-p.exited
	}
}

// Restart kills the program and starts it again.
func (p *Process) Restart() {
	p.t.Helper()
	p.Kill()
	p.Start()
}

// Stdout is the standard output of all starts so far.
func (p *Process) Stdout() string { return p.readLog("stdout") }

// Stderr is the standard error of all starts so far.
func (p *Process) Stderr() string { return p.readLog("stderr") }

func (p *Process) name() string { return filepath.Base(p.Path) }

func (p *Process) openLog(name string) *os.File {
	file, err := os.OpenFile(filepath.Join(p.dir, name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(p.t, err)
	return file
}

func (p *Process) readLog(name string) string {
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	return string(content)
}
