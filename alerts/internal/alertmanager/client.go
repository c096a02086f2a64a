// Package alertmanager is a client of the silences in Alertmanager's v2 API. The official one would bring
// in the whole OpenAPI runtime for four calls.
package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/internal/weburl"
)

const (
	requestTimeout = 5 * time.Second
	// A list has five days of expired silences too.
	listTimeout  = 30 * time.Second
	largestReply = 256 << 20
	longestError = 200
)

// Errors that a request can wrap.
var (
	ErrNotFound = errors.New("not found")
	// ErrRefused means that the request was understood, and changed nothing.
	ErrRefused = errors.New("refused")
)

// Matcher matches one label.
type Matcher struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	IsRegex bool   `json:"isRegex"`
	IsEqual bool   `json:"isEqual"`
}

// Silence mutes the alerts that all its matchers match.
type Silence struct {
	ID        string    `json:"id,omitempty"`
	Matchers  []Matcher `json:"matchers"`
	StartsAt  time.Time `json:"startsAt"`
	EndsAt    time.Time `json:"endsAt"`
	CreatedBy string    `json:"createdBy"`
	Comment   string    `json:"comment"`
	Status    struct {
		State string `json:"state"`
	} `json:"status,omitzero"`
}

// Client talks to one Alertmanager, whose peers learn of its silences by gossip.
type Client struct {
	api  *url.URL
	http *http.Client
	// Done, if set, is told the result of each request.
	Done func(error)
}

// New returns a client of the Alertmanager at the URL. The file, if named, is a Prometheus http_config.
func New(address, configFile string) (*Client, error) {
	base, ok := weburl.Parse(address)
	if !ok {
		return nil, errors.New("the Alertmanager URL must look like http://alertmanager:9093, with any path prefix")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/api/v2")
	settings, err := readConfig(configFile)
	if err != nil {
		return nil, err
	}
	client, err := config.NewClientFromConfig(*settings, "alertmanager", config.WithUserAgent("nodeobit/"+version.String()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	// A redirect would turn a write into a read, and carry the credentials elsewhere.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{api: base.JoinPath("api/v2"), http: client}, nil
}

func readConfig(file string) (*config.HTTPClientConfig, error) {
	if file == "" {
		return new(config.DefaultHTTPClientConfig), nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the Alertmanager client's settings: %w", err)
	}
	settings, err := config.LoadHTTPConfig(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s is not a Prometheus http_config: %w", file, err)
	}
	settings.SetDirectory(filepath.Dir(file))
	return settings, nil
}

// List returns the silences that have all of these equality matchers and have not expired.
func (c *Client) List(ctx context.Context, having []Matcher) ([]Silence, error) {
	address := c.api.JoinPath("silences")
	query := address.Query()
	for _, m := range having {
		query.Add("filter", m.Name+"="+strconv.Quote(m.Value))
	}
	address.RawQuery = query.Encode()
	var live []Silence
	err := c.do(ctx, listTimeout, http.MethodGet, address, nil, func(reply *json.Decoder) error {
		if token, err := reply.Token(); err != nil || token != json.Delim('[') {
			return errors.New("it is not a list of silences")
		}
		for reply.More() {
			var s Silence
			if err := reply.Decode(&s); err != nil {
				return err
			}
			if s.Status.State != "expired" {
				live = append(live, s)
			}
		}
		_, err := reply.Token()
		return err
	})
	return live, err
}

// Get returns one silence.
func (c *Client) Get(ctx context.Context, id string) (s Silence, err error) {
	err = c.do(ctx, requestTimeout, http.MethodGet, c.silence(id), nil, func(reply *json.Decoder) error { return reply.Decode(&s) })
	return s, err
}

// Set creates a silence, or changes the one with its ID. Unless the matchers and the start stay the same,
// Alertmanager replaces that one in a single step, and the ID is new.
func (c *Client) Set(ctx context.Context, s Silence) (id string, err error) {
	body, err := json.Marshal(s)
	if err != nil {
		return "", err
	}
	err = c.do(ctx, requestTimeout, http.MethodPost, c.api.JoinPath("silences"), body, func(reply *json.Decoder) error {
		var created struct {
			ID string `json:"silenceID"`
		}
		if err := reply.Decode(&created); err != nil || created.ID == "" {
			return errors.New("it has no silenceID")
		}
		id = created.ID
		return nil
	})
	return id, err
}

// Expire ends a silence. One that does not exist is no error.
func (c *Client) Expire(ctx context.Context, id string) error {
	if err := c.do(ctx, requestTimeout, http.MethodDelete, c.silence(id), nil, nil); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

func (c *Client) silence(id string) *url.URL { return c.api.JoinPath("silence", url.PathEscape(id)) }

func (c *Client) do(ctx context.Context, limit time.Duration, method string, address *url.URL, body []byte,
	read func(*json.Decoder) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := c.exchange(ctx, method, address, body, read)
	if c.Done != nil {
		c.Done(err)
	}
	if err != nil { // the user, password and query may be secrets
		return fmt.Errorf("%s %s://%s/%s: %w", method, address.Scheme, address.Host, strings.TrimPrefix(address.Path, "/"), err)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, method string, address *url.URL, body []byte, read func(*json.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		return failure(response)
	}
	if read == nil {
		return nil
	}
	if err := read(json.NewDecoder(io.LimitReader(response.Body, largestReply))); err != nil {
		return fmt.Errorf("cannot read the reply: %w", err)
	}
	return nil
}

func failure(response *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, longestError))
	detail := plain.Text(strings.TrimSpace(response.Status + " " + string(text)))
	switch {
	case response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case response.StatusCode < http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", ErrRefused, detail)
	}
	return errors.New(detail)
}
