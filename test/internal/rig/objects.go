package rig

import (
	"errors"
	"io"
	"reflect"
	"strings"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Create creates the object.
func (c *Cluster) Create(obj client.Object) {
	c.t.Helper()
	require.NoError(c.t, c.Client.Create(c.ctx(), obj))
}

// Get refreshes the object by its name, and reports whether it exists.
func (c *Cluster) Get(obj client.Object) bool {
	c.t.Helper()
	key, kind := client.ObjectKeyFromObject(obj), obj.GetObjectKind().GroupVersionKind()
	// Decoding over the old value would keep what the server has since removed.
	reflect.ValueOf(obj).Elem().SetZero()
	obj.GetObjectKind().SetGroupVersionKind(kind)
	obj.SetNamespace(key.Namespace)
	obj.SetName(key.Name)
	err := c.Client.Get(c.ctx(), key, obj)
	require.NoError(c.t, client.IgnoreNotFound(err))
	return err == nil
}

// List fills the list.
func (c *Cluster) List(list client.ObjectList, options ...client.ListOption) {
	c.t.Helper()
	require.NoError(c.t, c.Client.List(c.ctx(), list, options...))
}

// Update refreshes the object, calls change and saves the result, again if someone else wrote first.
func (c *Cluster) Update(obj client.Object, change func()) {
	c.t.Helper()
	wait.Until(c.t, "an update of "+obj.GetName(), func() bool {
		require.True(c.t, c.Get(obj), "%s is gone", obj.GetName())
		change()
		err := c.Client.Update(c.ctx(), obj)
		if !apierrors.IsConflict(err) {
			require.NoError(c.t, err)
		}
		return err == nil
	})
}

// Delete asks for the object's deletion and does not wait.
func (c *Cluster) Delete(obj client.Object, options ...client.DeleteOption) {
	c.t.Helper()
	require.NoError(c.t, client.IgnoreNotFound(c.Client.Delete(c.ctx(), obj, options...)))
}

// Apply applies YAML or JSON documents, and waits until any CRD among them is served.
func (c *Cluster) Apply(manifests ...string) {
	c.t.Helper()
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(strings.Join(manifests, "\n---\n")), 4096)
	for {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(c.t, err)
		if len(obj.Object) == 0 {
			continue
		}
		require.NoError(c.t,
			c.Client.Apply(c.ctx(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("kubectl"), client.ForceOwnership))
		if obj.GetKind() == "CustomResourceDefinition" {
			c.waitServed(obj)
		}
	}
}

func (c *Cluster) waitServed(crd *unstructured.Unstructured) {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	wait.Until(c.t, crd.GetName()+" to be served", func() bool {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion(group + "/" + versions[len(versions)-1])
		list.SetKind(kind + "List")
		return c.Client.List(c.ctx(), list) == nil
	})
}
