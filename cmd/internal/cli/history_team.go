package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	records "github.com/nodeobit/nodeobit/enforcer/record"
)

// errMayNotRead has why and list go on with what a team may read.
var errMayNotRead = errors.New("missing permission to list and watch " + records.Resource + "." + v1alpha1.GroupVersion.Group)

// readTeam returns the wanted WorkloadDisruptions of those namespaces or else of the context's, oldest first.
func (h *history) readTeam(ctx context.Context, namespaces []string, wanted func(*v1alpha1.WorkloadDisruption) bool) (
	found []v1alpha1.WorkloadDisruption, err error) {
	client, err := h.client()
	if err != nil {
		return nil, err
	}
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		if namespace, err = h.cluster.namespaceOr(namespace); err != nil {
			return nil, err
		}
		err = client.EachWorkload(ctx, namespace, func(d *v1alpha1.WorkloadDisruption) {
			if wanted(d) {
				found = append(found, *d)
			}
		})
		switch {
		case apierrors.IsForbidden(err):
			return nil, fmt.Errorf("%w, and to list %s in the namespace %s. If yours is another, name it with -n. "+
				"Otherwise nodeobit may not be installed: teams get this permission from its chart",
				errMayNotRead, records.WorkloadResource, namespace)
		case apierrors.IsNotFound(err):
			return nil, fmt.Errorf("%w, and the WorkloadDisruption CRD, which is for teams, is not installed", errMayNotRead)
		case err != nil:
			return nil, fmt.Errorf("reading the WorkloadDisruptions: %w", err)
		}
	}
	slices.SortFunc(found, func(a, b v1alpha1.WorkloadDisruption) int {
		return cmp.Or(a.Start.Compare(b.Start.Time), cmp.Compare(a.Name, b.Name))
	})
	for i := range found {
		found[i].ManagedFields = nil
	}
	return found, nil
}

func (h *history) writeTeam(w io.Writer, found []v1alpha1.WorkloadDisruption) error {
	switch h.output {
	case "name":
		for i := range found {
			if _, err := fmt.Fprintf(w, "workloaddisruption.%s/%s\n", v1alpha1.GroupVersion.Group, found[i].Name); err != nil {
				return err
			}
		}
		return nil
	case "yaml":
		writeJSON, _ := report.TeamFormat("json")
		return asYAML(w, func(w io.Writer) error { return writeJSON(w, found) })
	}
	write, err := report.TeamFormat(h.output)
	if err != nil {
		return err
	}
	return write(w, found)
}
