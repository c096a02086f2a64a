package tracing

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func newGRPCClient() otlptrace.Client {
	return otlptracegrpc.NewClient(otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{}),
		otlptracegrpc.WithDialOption(grpc.WithUnaryInterceptor(readGRPCResponse), grpc.WithUserAgent("nodeobit")))
}

func readGRPCResponse(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if err == nil {
		return PartialSuccessOf(reply.(*collectorpb.ExportTraceServiceResponse))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	answer, failed := status.Convert(err), &failure{message: err.Error()}
	var retry *errdetails.RetryInfo
	for _, detail := range answer.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			retry = info
		}
	}
	failed.retryAfter = retry.GetRetryDelay().AsDuration()
	switch answer.Code() {
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.Unavailable, codes.DataLoss:
		failed.retryable = true
	case codes.ResourceExhausted:
		failed.retryable = retry != nil
		// gRPC has one code for a message that is too large and for a quota that is used up.
		failed.badRequest = retry == nil && strings.Contains(answer.Message(), "larger than max")
	case codes.InvalidArgument:
		failed.badRequest = true
	}
	return failed
}
