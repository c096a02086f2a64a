package cli

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
)

type record struct {
	*policy
	cluster  cluster
	logging  *logging
	output   string
	duration time.Duration
}

func newRecord() *cobra.Command {
	var r record
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Write what happens to a cluster's nodes to a file",
		Long: `Writes one watch event a line until it is interrupted, for audit to judge later. It leaves out
what could contain a secret: environments, arguments, foreign annotations and most Events.`,
		Example: `  nodeobit record --output watch.jsonl.gz
  nodeobit record --duration 30m | nodeobit audit -`,
		Args: cobra.NoArgs,
		RunE: r.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&r.output, "output", "o", "-", "a new `file` to write, compressed if it ends in .gz")
	flags.Var((*threshold)(&r.duration), "duration", "stop after this long")
	// It judges nothing, but must keep the markers that the policy's disruptors are known by.
	r.cluster, r.logging, r.policy = newCluster(flags), newLogging(flags), newFilePolicy(flags)
	return cmd
}

func (r *record) run(cmd *cobra.Command, _ []string) error {
	config, err := r.cluster.config()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(r.output); r.output != "-" && err == nil {
		return fmt.Errorf("%s exists, and is left as it is: name a new file", r.output)
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if r.duration > 0 {
		defer time.AfterFunc(r.duration, stop).Stop()
	}
	out := &recordingFile{path: r.output}
	if r.output == "-" {
		out.to = cmd.OutOrStdout()
	}
	var writing sync.Mutex
	var writeErr error
	log := r.logging.start(cmd.ErrOrStderr())
	sayStarted := sync.OnceFunc(func() { log.Info("recording; press Ctrl-C to stop", "output", r.output) })
	err = enforcer.Watch(ctx, config, log, func(c kube.Change) {
		writing.Lock()
		defer writing.Unlock()
		if writeErr == nil {
			writeErr = recording.Write(out, r.translator, c)
		}
		if writeErr != nil {
			stop()
			return
		}
		sayStarted()
	})
	return errors.Join(err, writeErr, out.Close())
}

// recordingFile is created by its first line, so that a failed start leaves nothing behind.
type recordingFile struct {
	path   string
	to     io.Writer
	file   *os.File
	zipped *gzip.Writer
}

// Write flushes each line, so that a recorder that is killed has lost none.
func (f *recordingFile) Write(line []byte) (n int, err error) {
	if f.to == nil {
		if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return 0, err
		}
		f.to = f.file
		if strings.HasSuffix(f.path, ".gz") {
			f.zipped = gzip.NewWriter(f.file)
			f.to = f.zipped
		}
	}
	if n, err = f.to.Write(line); err == nil && f.zipped != nil {
		err = f.zipped.Flush()
	}
	return n, err
}

func (f *recordingFile) Close() (err error) {
	if f.zipped != nil {
		err = f.zipped.Close()
	}
	if f.file != nil {
		err = errors.Join(err, f.file.Close())
	}
	return err
}
