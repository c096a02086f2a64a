package lightapi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sort"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
)

// lastCall is how long before its end a watch gets a bookmark, as from the real server.
const lastCall = 2 * time.Second

type page struct {
	version int
	items   []*entry
}

func selectionOf(r *http.Request, t target) (selection, error) {
	byLabels, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	byFields, fieldsErr := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	return selection{t.namespace, byLabels, byFields}, errors.Join(err, fieldsErr)
}

// number is 0 for a parameter that is missing.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

func (s *Server) serveList(w http.ResponseWriter, r *http.Request, t target) error {
	wanted, err := selectionOf(r, t)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	token := r.URL.Query().Get("continue")
	rest, goesOn := s.lists[token]
	if delete(s.lists, token); !goesOn {
		rest = page{s.version, t.selected(wanted)}
	}
	about := metav1.ListMeta{ResourceVersion: strconv.Itoa(rest.version)}
	size := min(cmp.Or(number(r, "limit"), len(rest.items)), len(rest.items))
	if size < len(rest.items) {
		about.Continue = rand.Text()
		s.lists[about.Continue] = page{rest.version, rest.items[size:]}
	}
	s.mutex.Unlock()

	list, err := t.encodeList(r, about, rest.items[:size])
	if err == nil {
		w.Header().Set("Content-Type", t.contentType())
		_, _ = w.Write(list) // the client has gone
	}
	return err
}

// serveWatch flushes whenever it has nothing more to send, as the real server does.
func (s *Server) serveWatch(w http.ResponseWriter, r *http.Request, t target) error {
	wanted, err := selectionOf(r, t)
	if err != nil || r.URL.Query().Has("sendInitialEvents") {
		return apierrors.NewBadRequest("the light server takes only plain watches")
	}
	lasts := cmp.Or(time.Duration(number(r, "timeoutSeconds"))*time.Second, time.Hour)
	ctx, cancel := context.WithTimeout(r.Context(), lasts)
	defer cancel()
	var bookmark <-chan time.Time
	if r.URL.Query().Get("allowWatchBookmarks") == "true" {
		bookmark = time.After(lasts - lastCall)
	}
	w.Header().Set("Content-Type", t.contentType()+";stream=watch")
	var stream []byte
	for version := number(r, "resourceVersion"); ; {
		s.mutex.Lock()
		changes, grew, latest := t.changes, t.grew, s.version
		s.mutex.Unlock()
		for _, c := range changes[sort.Search(len(changes), func(i int) bool { return changes[i].version > version }):] {
			if wanted.has(c.entry) {
				stream = t.appendEvent(stream, c.kind, c.raw)
			}
		}
		_, _ = w.Write(stream) // if the client has gone, the context ends
		_ = http.NewResponseController(w).Flush()
		version, stream = latest, stream[:0]
		select {
		case <-ctx.Done():
			return nil
		case <-grew:
		case <-bookmark:
			mark := t.empty()
			mark.SetResourceVersion(strconv.Itoa(version))
			raw, _ := encode(mark) // an empty object cannot fail
			stream = t.appendEvent(stream, watch.Bookmark, raw)
		}
	}
}
