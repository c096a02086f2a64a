// Package lightapi is an API server that costs almost no processor time, for the benchmarks that must tell nodeobit's cost from
// the server's. It speaks the real encodings, and checks nothing but a write's resourceVersion. No test of behaviour uses it.
package lightapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// Write is a request that asked for a change.
type Write struct {
	At                                           time.Time
	Verb, Resource, Subresource, Namespace, Name string
	Code                                         int
}

// Server is safe for concurrent use.
type Server struct {
	wrote func(Write)

	mutex       sync.Mutex
	version     int
	collections map[string]*collection
	// lists has what is left of each paged list, by its continue token.
	lists map[string]page
}

// New returns a server with no objects. It passes each write over HTTP to the function.
func New(wrote func(Write)) *Server {
	return &Server{wrote: wrote, version: 1, collections: map[string]*collection{}, lists: map[string]page{}}
}

// target is what a request's path names.
type target struct {
	*collection
	namespace, name, subresource string
}

var pathPattern = regexp.MustCompile(`^/(?:api|apis/([^/]+))/([^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?$`)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/version" {
		_ = json.NewEncoder(w).Encode(version.Info{GitVersion: "v1.34.3"})
		return
	}
	if err := s.serve(w, r); err != nil {
		status := statusOf(err).ErrStatus
		status.APIVersion, status.Kind = "v1", "Status"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status)
	}
}

func statusOf(err error) *apierrors.StatusError {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status
	}
	return apierrors.NewInternalError(err)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) error {
	path := pathPattern.FindStringSubmatch(r.URL.Path)
	if path == nil {
		return apierrors.NewBadRequest("the light server has no " + r.URL.Path)
	}
	kind, served := kindOf(schema.GroupVersionResource{Group: path[1], Version: path[2], Resource: path[4]})
	if !served {
		return apierrors.NewNotFound(schema.GroupResource{Group: path[1], Resource: path[4]}, path[5])
	}
	s.mutex.Lock()
	t := target{s.collectionOf(kind), path[3], path[5], path[6]}
	s.mutex.Unlock()
	switch {
	case r.Method != http.MethodGet:
		return s.serveWrite(w, r, t)
	case r.URL.Query().Get("watch") == "true":
		return s.serveWatch(w, r, t)
	case t.name == "":
		return s.serveList(w, r, t)
	}
	s.mutex.Lock()
	found := t.objects[key{t.namespace, t.name}]
	s.mutex.Unlock()
	if found == nil {
		return t.notFound()
	}
	return t.respond(w, r, found.raw)
}

func (t target) notFound() error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: fmt.Sprint(t.kind.Kind, "s")}, t.name)
}
