package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/redact"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/cmd/internal/ui"
)

type uiCommand struct {
	*history
	*policy
	logging   *logging
	namespace string
	port      uint16
}

func newUI() *cobra.Command {
	var u uiCommand
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Follow the cluster's rotations and disruptions in a browser",
		Long: `Serves a page on this machine, and prints its address. The page has the stored records and what is
happening now, and stays current. It works without an installation, and changes nothing in the cluster.

If you have rights in one namespace only, it shows the harm to that namespace's workloads.`,
		Example: `  nodeobit ui
  nodeobit ui -n shop`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              u.run,
	}
	flags, groups := cmd.Flags(), groupFlags(cmd)
	flags.StringVarP(&u.namespace, "namespace", "n", "", "show only what cost this `namespace` a pod")
	flags.Uint16Var(&u.port, "port", 0, "the `port` to listen on, at 127.0.0.1 (default a free one)")
	u.history = &history{cluster: newCluster(flags), output: "html"}
	u.logging = newLoggingFrom(flags, slog.LevelError) // the page says when the cluster is away
	groups.call("Flags")
	u.policy = newPolicy(flags)
	groups.call("Thresholds")
	complete(cmd, "context", u.contexts)
	return cmd
}

func (u *uiCommand) run(cmd *cobra.Command, _ []string) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	keepCurrent, err := u.source(ctx, cmd)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(u.port))))
	if err != nil {
		return fmt.Errorf("%w; choose another with --port", err)
	}
	handler := ui.Handler{Board: ui.NewBoard(), Port: listener.Addr().(*net.TCPAddr).Port, Token: rand.Text(), Redact: redactedAlone}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), handler.URL()); err != nil {
		return errors.Join(err, listener.Close())
	}
	warn(cmd.ErrOrStderr(), "open that address in a browser. It works until you press Ctrl-C")

	var running sync.WaitGroup
	running.Go(func() { keepCurrent(ctx, handler.Board) })
	err = server.Serve(listener)
	stop()
	running.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func redactedAlone(r report.Report) report.Report { return redacted(r, redact.New(contentsOf(r), nil)) }
