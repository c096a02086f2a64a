package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const largestReply = 256 << 20

// broken is an error that proves a fault. Any other error only means that doctor could not find out.
type broken string

func (b broken) Error() string { return string(b) }

func isBroken(err error) bool { return errors.As(err, new(broken)) }

var (
	errWantsCredentials = errors.New("asks for credentials")
	errUnreachable      = errors.New("cannot reach")
	errNotHTTP          = errors.New("does not speak plain HTTP on that port")
)

// server is Prometheus, Alertmanager or a collector. Its errors name it, and have no URL.
type server struct {
	name   string
	base   *url.URL
	client *http.Client
	// isProxied is true for a Service, which the API server calls for us.
	isProxied bool
}

// getJSON decodes the reply of a path below the server's address.
func getJSON[T any](ctx context.Context, s *server, path string, query url.Values) (reply T, err error) {
	body, err := s.do(ctx, http.MethodGet, path, query)
	if err == nil && json.Unmarshal(body, &reply) != nil {
		err = broken(s.name + " answers, but is another kind of server")
	}
	return reply, err
}

// do sends no body. As a POST, that is an OTLP request with no spans.
func (s *server) do(ctx context.Context, method, path string, query url.Values) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address := s.base.JoinPath(path)
	address.RawQuery = strings.Trim(address.RawQuery+"&"+query.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/x-protobuf")
	}
	client := *s.client
	// A redirect would carry the user's credentials elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, s.unreachable(errors.Unwrap(err).Error())
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestReply))
	if err != nil {
		return nil, s.unreachable(err.Error())
	}
	return body, s.judge(response, body)
}

func (s *server) judge(response *http.Response, body []byte) error {
	code := response.StatusCode
	var status metav1.Status
	if s.isProxied && code >= http.StatusBadRequest && json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		if code == http.StatusForbidden {
			return fmt.Errorf("you %w %s without the permission for services/proxy", errUnreachable, s.name)
		}
		return s.unreachable(status.Message)
	}
	answer := fmt.Sprintf("%s answers %d %s", s.name, code, http.StatusText(code))
	switch {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("%s %w", s.name, errWantsCredentials)
	case code == http.StatusNotFound, code == http.StatusMethodNotAllowed:
		return broken(answer + ", so the port or the path is wrong")
	case code/100 != 2:
		return errors.New(answer)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return errors.New(s.name + " answers with a web page, perhaps one to sign in")
	}
	return nil
}

// unreachable goes by the text, which is all that the API server passes on of its own attempt.
func (s *server) unreachable(reason string) error {
	switch {
	case strings.Contains(reason, "malformed HTTP"):
		return fmt.Errorf("%s %w", s.name, errNotHTTP)
	case s.isProxied && strings.Contains(reason, "no endpoints available"):
		return broken(s.name + " has no ready pod")
	case s.isProxied && strings.Contains(reason, "connection refused"):
		return broken(s.name + " refuses connections")
	case s.isProxied:
		return fmt.Errorf("the API server %w %s (%s)", errUnreachable, s.name, clause(reason))
	}
	return fmt.Errorf("this machine %w %s (%s)", errUnreachable, s.name, clause(reason))
}
