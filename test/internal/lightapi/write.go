package lightapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var verbs = map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete"}

func (s *Server) serveWrite(w http.ResponseWriter, r *http.Request, t target) error {
	write := Write{
		At: time.Now(), Verb: verbs[r.Method], Resource: pathPattern.FindStringSubmatch(r.URL.Path)[4], Subresource: t.subresource,
		Namespace: t.namespace, Name: t.name, Code: http.StatusOK,
	}
	defer func() { s.wrote(write) }()
	stored, err := s.apply(r, t)
	if err != nil {
		write.Code = int(statusOf(err).ErrStatus.Code)
		return err
	}
	write.Name = stored.name
	return t.respond(w, r, stored.raw)
}

func (s *Server) apply(r *http.Request, t target) (*entry, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	object := t.empty()
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, object); err != nil {
			return nil, err
		}
		object.SetNamespace(t.namespace)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := t.objects[key{t.namespace, cmp.Or(t.name, object.GetName())}]
	switch {
	case r.Method == http.MethodPost && known != nil:
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, known.name)
	case r.Method == http.MethodPost:
		return s.create(t, object, r.URL.Query().Has("dryRun"))
	case known == nil:
		return nil, t.notFound()
	case r.Method == http.MethodDelete:
		return s.remove(t.collection, known.key)
	case r.Method == http.MethodPatch:
		if object, err = t.patched(known, body); err != nil {
			return nil, err
		}
	}
	return s.update(t, known, object)
}

func (s *Server) create(t target, object client.Object, isDryRun bool) (*entry, error) {
	object.SetUID(uuid.NewUUID())
	object.SetCreationTimestamp(metav1.Now())
	object.SetGeneration(1)
	if isDryRun {
		return s.nextEntry(object)
	}
	return s.save(t.collection, object)
}

func (s *Server) update(t target, known *entry, object client.Object) (*entry, error) {
	before, err := t.decode(known.raw)
	switch {
	case err != nil:
		return nil, err
	case object.GetResourceVersion() != before.GetResourceVersion():
		return nil, apierrors.NewConflict(schema.GroupResource{}, known.name, errors.New("the object has been modified"))
	case object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0:
		return s.remove(t.collection, known.key)
	}
	object.SetGeneration(before.GetGeneration() + 1)
	return s.save(t.collection, object)
}

func (c *collection) patched(known *entry, patch []byte) (client.Object, error) {
	object, err := c.decode(known.raw)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	if text, err = strategicpatch.StrategicMergePatch(text, patch, object); err != nil {
		return nil, err
	}
	object = c.empty()
	return object, json.Unmarshal(text, object)
}
