package rig

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Record is the readable part of a NodeDisruption.
type Record struct {
	metav1.ObjectMeta `json:"metadata"`
	Summary           struct {
		Node     string `json:"node"`
		Cause    string `json:"cause"`
		Step     string `json:"step"`
		Outcome  string `json:"outcome"`
		Findings string `json:"findings"`
	} `json:"summary"`
	// Object is all of it, to change or delete.
	Object *unstructured.Unstructured `json:"-"`
}

// State is open, unsent or done.
func (r Record) State() string { return r.Labels["nodeobit.dev/state"] }

// InstallRecordCRD lets nodeobit keep records. It reads the CRDs from the repository.
func (c *Cluster) InstallRecordCRD() {
	c.t.Helper()
	for _, resource := range []string{"workloaddisruptions", "nodedisruptions"} {
		crd, err := os.ReadFile(filepath.Join("..", "..", "deploy", "crds", "nodeobit.dev_"+resource+".yaml"))
		require.NoError(c.t, err)
		c.Apply(string(crd))
	}
}

// Records returns the records of those nodes, or all.
func (c *Cluster) Records(nodes ...string) (records []Record) {
	c.t.Helper()
	var list unstructured.UnstructuredList
	list.SetAPIVersion("nodeobit.dev/v1alpha1")
	list.SetKind("NodeDisruptionList")
	c.List(&list)
	for i := range list.Items {
		var r Record
		require.NoError(c.t, runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[i].Object, &r))
		r.Object = &list.Items[i]
		if len(nodes) == 0 || slices.Contains(nodes, r.Summary.Node) {
			records = append(records, r)
		}
	}
	return records
}

// WaitRecord waits for a record of the node whose step, outcome or state is that.
func (c *Cluster) WaitRecord(node, stage string) (found Record) {
	c.t.Helper()
	wait.Until(c.t, "the record of "+node+" to say "+stage, func() bool {
		return slices.ContainsFunc(c.Records(node), func(r Record) bool {
			found = r
			return r.Summary.Step == stage || r.Summary.Outcome == stage || r.State() == stage
		})
	})
	return found
}

// RecordWrites returns nodeobit's requests to change a record: the one of that name, or any.
func (c *Cluster) RecordWrites(name string) []Request {
	c.t.Helper()
	return slices.DeleteFunc(c.Writes(NodeobitUser), func(r Request) bool {
		return r.ObjectRef.Resource != "nodedisruptions" || name != "" && r.ObjectRef.Name != name
	})
}
