package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// listedFrom lists a cluster that has one NodeClaim, and answers those paths with those statuses.
func listedFrom(t *testing.T, failing map[string]int) (claims []string, skipped []omission, err error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case failing[r.URL.Path] != 0:
			w.WriteHeader(failing[r.URL.Path])
		case r.URL.Path == "/apis/karpenter.sh/v1beta1/nodeclaims":
			_, _ = fmt.Fprint(w,
				`{"apiVersion": "karpenter.sh/v1beta1", "kind": "NodeClaimList", "items": [{"metadata": {"name": "apps-1"}}]}`)
		case slices.ContainsFunc(check.OtherKinds(), func(k check.OtherKind) bool { return k.Resource == path.Base(r.URL.Path) }):
			_, _ = fmt.Fprint(w, `{"kind": "List", "items": []}`)
		default:
			_, _ = fmt.Fprint(w, `{"items": []}`)
		}
	}))
	defer server.Close()
	add := func(c kube.Change) {
		claim, ok := c.Object.(*kube.NodeClaim)
		if ok && claim.Name != "" {
			claims = append(claims, claim.Name)
		}
	}
	l, err := newLister(&rest.Config{Host: server.URL}, adder(add), func(o omission) { skipped = append(skipped, o) })
	require.NoError(t, err)
	err = l.listCluster(t.Context(), "", check.NewCluster())
	return claims, skipped, err
}

type adder func(kube.Change)

func (add adder) Add(c kube.Change)                { add(c) }
func (adder) AddJSON(metav1.TypeMeta, []byte) bool { return true }

func TestALiveCheckListsTheNodeClaimsThatWork(t *testing.T) {
	const v1, v1beta1 = "/apis/karpenter.sh/v1/nodeclaims", "/apis/karpenter.sh/v1beta1/nodeclaims"

	claims, skipped, err := listedFrom(t, map[string]int{v1: http.StatusInternalServerError})
	require.NoError(t, err, "v1 fails in the conversion webhook")
	assert.Equal(t, []string{"apps-1"}, claims)
	assert.Empty(t, skipped)

	_, _, err = listedFrom(t, map[string]int{v1: http.StatusForbidden, v1beta1: http.StatusNotFound})
	require.ErrorContains(t, err, "listing NodeClaims")

	claims, skipped, err = listedFrom(t, map[string]int{
		v1: http.StatusNotFound, v1beta1: http.StatusNotFound, "/api/v1/namespaces/default/events": http.StatusForbidden,
	})
	require.NoError(t, err, "there is no Karpenter")
	assert.Empty(t, claims)
	require.Len(t, skipped, 1)
	assert.Contains(t, skipped[0].sentence, "listing Events")
}
