package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

// pathPrefix is there so that every test shows that one works.
const pathPrefix = "/alertmanager"

// Alertmanager is a running Alertmanager, and the receiver that it notifies.
type Alertmanager struct {
	*process.Process
	// URL has a path prefix.
	URL, Address string

	t        testing.TB
	mutex    sync.Mutex
	notified []Notification
}

// Notification is a firing alert that reached the receiver.
type Notification struct {
	Status, Receiver    string
	Labels, Annotations map[string]string
	At                  time.Time `json:"-"`
}

// Routing is the part of the configuration that differs between tests.
type Routing struct {
	// Routes is a YAML flow sequence of child routes, which may name the receiver "nobody".
	Routes string
	// Receivers are more that the routes may name.
	Receivers []string
	// Inhibition is a YAML document with inhibit_rules.
	Inhibition string
}

// StartAlertmanager starts one that notifies of each alert by itself, a second after it arrives.
func StartAlertmanager(t testing.TB, routing Routing) *Alertmanager {
	t.Helper()
	a := &Alertmanager{t: t, Address: process.FreeAddress(t)}
	a.URL = "http://" + a.Address + pathPrefix
	receiver := httptest.NewServer(http.HandlerFunc(a.receive))
	t.Cleanup(receiver.Close)
	if routing.Routes == "" {
		routing.Routes = "[]"
	}
	receivers := "{name: nobody}"
	for _, name := range append([]string{"person"}, routing.Receivers...) {
		receivers += fmt.Sprintf(", {name: %s, webhook_configs: [{url: %q}]}", name, receiver.URL)
	}
	dir := process.Dir(t, "alertmanager")
	config := write(t, dir, "alertmanager.yaml", fmt.Sprintf(`
route: {receiver: person, group_by: ["..."], group_wait: 1s, group_interval: 5s, routes: %s}
receivers: [%s]
%s`, routing.Routes, receivers, routing.Inhibition))
	a.Process = process.Start(t, process.Spec{
		Path: programs.Alertmanager.Path(t),
		Args: []string{"--config.file", config, "--storage.path", dir, "--cluster.listen-address=",
			"--web.listen-address", a.Address, "--web.external-url", a.URL},
		Ready: process.HTTPReady(a.URL + "/-/ready"),
	})
	return a
}

func (a *Alertmanager) receive(_ http.ResponseWriter, r *http.Request) {
	var message struct {
		Receiver string
		Alerts   []Notification
	}
	assert.NoError(a.t, json.NewDecoder(r.Body).Decode(&message))
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, n := range message.Alerts {
		n.At, n.Receiver = time.Now(), message.Receiver
		if n.Status == "firing" {
			a.notified = append(a.notified, n)
		}
	}
}

// Notified returns the notifications so far that match, oldest first.
func (a *Alertmanager) Notified(match func(Notification) bool) []Notification {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(a.notified), func(n Notification) bool { return !match(n) })
}

// Silence is a silence as the API shows it.
type Silence struct {
	ID, CreatedBy, Comment string
	StartsAt, EndsAt       time.Time
	Matchers               []struct{ Name, Value string }
	Status                 struct{ State string }
}

// Matcher returns the value that the silence matches the label with.
func (s Silence) Matcher(label string) string {
	for _, m := range s.Matchers {
		if m.Name == label {
			return m.Value
		}
	}
	return ""
}

// Silences returns a cluster's silences that are in that state: "active" or "expired".
func (a *Alertmanager) Silences(cluster, state string) []Silence {
	a.t.Helper()
	var all []Silence
	getJSON(a.t, a.URL+"/api/v2/silences", &all)
	return slices.DeleteFunc(all, func(s Silence) bool { return s.Status.State != state || s.Matcher("cluster") != cluster })
}
