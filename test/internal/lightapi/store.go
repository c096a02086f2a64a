package lightapi

import (
	"errors"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type key struct{ namespace, name string }

// entry is one version of an object. It is encoded once, whoever reads it.
type entry struct {
	key
	version      int
	raw          []byte
	labels       labels.Set
	node, source string
}

type change struct {
	kind watch.EventType
	*entry
}

// collection has the objects of one kind, and every change to them.
type collection struct {
	kind    schema.GroupVersionKind
	objects map[key]*entry
	byNode  map[string]map[key]bool
	changes []change
	// grew is closed at the next change.
	grew chan struct{}
}

func (s *Server) collectionOf(kind schema.GroupVersionKind) *collection {
	if s.collections[kind.Kind] == nil {
		s.collections[kind.Kind] = &collection{
			kind: kind, objects: map[key]*entry{}, byNode: map[string]map[key]bool{}, grew: make(chan struct{}),
		}
	}
	return s.collections[kind.Kind]
}

// Write saves and removes objects, as their controllers would. It sets their resourceVersions.
func (s *Server) Write(saved []client.Object, removed ...client.Object) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, object := range saved {
		_, failure := s.save(s.collectionOf(kindOfObject(object)), object)
		err = errors.Join(err, failure)
	}
	for _, object := range removed {
		_, failure := s.remove(s.collectionOf(kindOfObject(object)), key{object.GetNamespace(), object.GetName()})
		err = errors.Join(err, failure)
	}
	return err
}

func (s *Server) nextEntry(object client.Object) (e *entry, err error) {
	s.version++
	object.SetResourceVersion(strconv.Itoa(s.version))
	e = &entry{key: key{object.GetNamespace(), object.GetName()}, version: s.version, labels: object.GetLabels()}
	switch typed := object.(type) {
	case *corev1.Pod:
		e.node = typed.Spec.NodeName
	case *corev1.Event:
		e.source = typed.Source.Component
	}
	e.raw, err = encode(object)
	return e, err
}

func (s *Server) save(c *collection, object client.Object) (*entry, error) {
	e, err := s.nextEntry(object)
	if err != nil {
		return nil, err
	}
	kind := watch.Modified
	if c.objects[e.key] == nil {
		kind = watch.Added
	}
	if c.byNode[e.node] == nil {
		c.byNode[e.node] = map[key]bool{}
	}
	c.objects[e.key], c.byNode[e.node][e.key] = e, true
	c.announce(change{kind, e})
	return e, nil
}

// remove returns nil if there is no such object.
func (s *Server) remove(c *collection, k key) (*entry, error) {
	if c.objects[k] == nil {
		return nil, nil
	}
	object, err := c.decode(c.objects[k].raw)
	if err != nil {
		return nil, err
	}
	e, err := s.nextEntry(object)
	if err != nil {
		return nil, err
	}
	delete(c.objects, k)
	delete(c.byNode[e.node], k)
	c.announce(change{watch.Deleted, e})
	return e, nil
}

func (c *collection) announce(next change) {
	c.changes = append(c.changes, next)
	close(c.grew)
	c.grew = make(chan struct{})
}

// selection is the part of a collection that a request asks for.
type selection struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func (s selection) has(e *entry) bool {
	return (s.namespace == "" || s.namespace == e.namespace) && s.labels.Matches(e.labels) && (s.fields.Empty() ||
		s.fields.Matches(fields.Set{"metadata.name": e.name, "metadata.namespace": e.namespace, "spec.nodeName": e.node, "source": e.source}))
}

func (c *collection) selected(s selection) (found []*entry) {
	keep := func(e *entry) {
		if e != nil && s.has(e) {
			found = append(found, e)
		}
	}
	if name, ok := s.fields.RequiresExactMatch("metadata.name"); ok && s.namespace != "" {
		keep(c.objects[key{s.namespace, name}])
		return found
	}
	if node, ok := s.fields.RequiresExactMatch("spec.nodeName"); ok {
		for k := range c.byNode[node] {
			keep(c.objects[k])
		}
		return found
	}
	for _, e := range c.objects {
		keep(e)
	}
	return found
}
