package cli

import (
	"io"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"go.opentelemetry.io/otel"
	"golang.org/x/term"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	records "github.com/nodeobit/nodeobit/enforcer/record"
)

// logging is the log of the commands that keep running.
type logging struct{ level slog.Level }

func newLogging(flags *pflag.FlagSet) *logging { return newLoggingFrom(flags, slog.LevelInfo) }

func newLoggingFrom(flags *pflag.FlagSet, usual slog.Level) *logging {
	l := &logging{}
	flags.TextVar(&l.level, "log-level", usual, "the lowest `level` to log: debug, info, warn or error")
	return l
}

// start writes text to a terminal and JSON to anything else, and takes over the libraries' logs.
func (l *logging) start(stderr io.Writer) *slog.Logger {
	// Below debug, client-go logs response bodies, and with them pods' environments.
	options := &slog.HandlerOptions{Level: max(l.level, slog.LevelDebug)}
	var handler slog.Handler = slog.NewJSONHandler(stderr, options)
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		options.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == records.LogKey { // it would fill the screen
				return slog.Attr{}
			}
			return a
		}
		handler = slog.NewTextHandler(stderr, options)
	}
	libraries := logr.FromSlogHandler(handler).V(1)
	controllerlog.SetLogger(libraries)
	klog.SetLogger(libraries)
	// The OpenTelemetry SDK quotes a header that it cannot parse, which may be a token.
	otel.SetLogger(logr.Discard())
	return slog.New(handler)
}
