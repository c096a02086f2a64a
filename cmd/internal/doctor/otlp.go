package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// These do not use the SDK's exporters, which would add the OTEL_* headers of the user's own shell.

func (s *server) exportOverHTTP(ctx context.Context, path string) error {
	_, err := s.do(ctx, http.MethodPost, path, nil)
	return err
}

func (s *server) exportOverGRPC(ctx context.Context) error {
	err := errors.New("the API server cannot pass gRPC on to " + s.name)
	if !s.isProxied {
		if err = s.callExport(ctx); err == nil || errors.Is(err, errWantsCredentials) {
			return err
		}
	}
	// The port for HTTP is the usual mistake. That shows through the API server too, and so does a collector that is down.
	overHTTP := s.exportOverHTTP(ctx, "v1/traces")
	switch {
	case overHTTP == nil:
		return broken(s.name + " takes http/protobuf on that port, but nodeobit sends grpc")
	case s.isProxied && (isBroken(overHTTP) || errors.Is(overHTTP, errUnreachable)):
		return overHTTP
	}
	return err
}

func (s *server) callExport(ctx context.Context) error {
	security, port := insecure.NewCredentials(), "80"
	if s.base.Scheme == "https" {
		security, port = credentials.NewTLS(nil), "443"
	}
	conn, err := grpc.NewClient(net.JoinHostPort(s.base.Hostname(), cmp.Or(s.base.Port(), port)), grpc.WithTransportCredentials(security))
	if err != nil {
		return s.unreachable(err.Error())
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = collectorpb.NewTraceServiceClient(conn).Export(ctx, &collectorpb.ExportTraceServiceRequest{})
	switch answer := status.Convert(err); answer.Code() {
	case codes.OK:
		return nil
	case codes.Unauthenticated, codes.PermissionDenied:
		return fmt.Errorf("%s %w", s.name, errWantsCredentials)
	case codes.Unimplemented:
		return broken(s.name + " does not take OTLP traces on that port")
	default:
		return s.unreachable(answer.Message())
	}
}
