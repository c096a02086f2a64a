// Package podnet stands in for the network between the API server and the pods. The API server sends its calls to webhooks
// and its proxy's requests here, as it does to Konnectivity in a managed cluster, and they go on to programs on loopback.
package podnet

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const egressConfig = `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

// Network reaches nothing until it is given a route.
type Network struct {
	// APIServerFlag makes an API server use it.
	APIServerFlag string

	mutex  sync.Mutex
	routes map[string]string
	open   map[string][]net.Conn
}

// Start returns a network that lasts until the test ends.
func Start(t testing.TB) *Network {
	t.Helper()
	//nolint:usetesting // the path of a socket must be short, and t.TempDir has the test's name in it.
	dir, err := os.MkdirTemp("", "podnet")
	require.NoError(t, err)
	socket, config := filepath.Join(dir, "socket"), filepath.Join(dir, "egress.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, egressConfig, socket), 0o600))
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	n := &Network{APIServerFlag: "--egress-selector-config-file=" + config, routes: map[string]string{}, open: map[string][]net.Conn{}}
	server := &http.Server{Handler: http.HandlerFunc(n.connect), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		_ = server.Close()
		_ = os.RemoveAll(dir)
	})
	return n
}

// Route sends what is meant for a host:port of the cluster to one on loopback.
func (n *Network) Route(from, to string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.routes[from] = to
}

// Block removes a route and ends its connections, as a firewall would.
func (n *Network) Block(from string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, conn := range n.open[from] {
		_ = conn.Close()
	}
	delete(n.routes, from)
	delete(n.open, from)
}

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = caller.Close() }()
	pod, err := n.dial(r.RequestURI)
	if err != nil { // the API server quotes the status line, so its error reads as that of a direct call
		_, _ = fmt.Fprintf(caller, "HTTP/1.1 502 %v\r\nContent-Length: 0\r\n\r\n", err)
		return
	}
	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
	// The pod hears the caller before the caller hears the pod, or a greeting could be taken for part of the reply above.
	first := make([]byte, 1)
	if _, err := io.ReadFull(caller, first); err != nil {
		_ = pod.Close()
		return
	}
	go func() {
		_, _ = pod.Write(first)
		_, _ = io.Copy(pod, caller)
		_ = pod.Close()
	}()
	_, _ = io.Copy(caller, pod)
}

func (n *Network) dial(address string) (net.Conn, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	to, isRouted := n.routes[address]
	if !isRouted {
		return nil, os.ErrDeadlineExceeded
	}
	conn, err := net.Dial("tcp", to)
	if err == nil {
		n.open[address] = append(n.open[address], conn)
	}
	return conn, err
}
