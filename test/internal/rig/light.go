package rig

import (
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/nodeobit/nodeobit/test/internal/lightapi"
	"github.com/nodeobit/nodeobit/test/internal/process"
)

// StartLight is like [StartBare], with a light server in this process. Of the cluster's clients only the Clientset works, and the
// audit log has every write as nodeobit's.
func StartLight(t testing.TB) (*Cluster, *lightapi.Server) {
	t.Helper()
	c := &Cluster{t: t, parts: &parts{Dir: process.Dir(t, "cluster"), apiAddress: process.FreeAddress(t)}}
	c.writeCertificate()
	c.Config = c.restConfig(AdminUser, "kubectl")
	c.Config.ContentType = runtime.ContentTypeProtobuf
	c.Clientset = kubernetes.NewForConfigOrDie(c.Config)
	api := lightapi.New(c.auditor())

	certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(api)
	require.NoError(t, server.Listener.Close())
	server.Listener, err = net.Listen("tcp", c.apiAddress)
	require.NoError(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return c, api
}

func (c *Cluster) auditor() func(lightapi.Write) {
	file, err := os.Create(filepath.Join(c.Dir, auditLog))
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = file.Close() })
	var writing sync.Mutex
	return func(w lightapi.Write) {
		r := Request{Verb: w.Verb, At: w.At}
		r.User.Username, r.ResponseStatus.Code = NodeobitUser, w.Code
		r.ObjectRef.Resource, r.ObjectRef.Subresource, r.ObjectRef.Namespace, r.ObjectRef.Name = w.Resource, w.Subresource, w.Namespace, w.Name
		writing.Lock()
		defer writing.Unlock()
		assert.NoError(c.t, json.NewEncoder(file).Encode(r))
	}
}
