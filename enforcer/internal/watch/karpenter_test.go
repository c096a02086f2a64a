package watch

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// claimsServedBy serves one NodeClaim, named as the version that was asked for, where answer gives 200.
func claimsServedBy(t *testing.T, answer func(version string, r *http.Request) int) *karpenterKind {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := strings.Split(r.URL.Path, "/")[3]
		code := answer(version, r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		claim := fmt.Sprintf(`{"kind":"NodeClaim","apiVersion":"karpenter.sh/%s","metadata":{"name":%[1]q}}`, version)
		switch {
		case code != http.StatusOK:
			_, _ = fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"message":"no %s"}`, code, version)
		case r.URL.Query().Has("watch"):
			_, _ = fmt.Fprintf(w, `{"type":"ADDED","object":%s}`, claim)
		default:
			_, _ = fmt.Fprintf(w, `{"kind":"NodeClaimList","apiVersion":"karpenter.sh/%s","items":[%s]}`, version, claim)
		}
	}))
	t.Cleanup(server.Close)
	claims, err := newKarpenterKind[kube.NodeClaim](&rest.Config{Host: server.URL}, server.Client(), "nodeclaims", "NodeClaim")
	require.NoError(t, err)
	return claims
}

func TestNodeClaimsAreFollowedInTheNewestVersionThatWorks(t *testing.T) {
	for name, c := range map[string]struct {
		v1, v1beta1 int
		want, fails string
		absent      bool
	}{
		"both work":                    {v1: 200, v1beta1: 200, want: "v1"},
		"before 0.37.1":                {v1: 404, v1beta1: 200, want: "v1beta1"},
		"the conversion webhook fails": {v1: 500, v1beta1: 200, want: "v1beta1"},
		"so its cache never fills":     {v1: 429, v1beta1: 200, want: "v1beta1"},
		"the only version fails":       {v1: 500, v1beta1: 404, fails: "no v1"},
		"the only old version fails":   {v1: 404, v1beta1: 500, fails: "no v1beta1"},
		"no Karpenter":                 {v1: 404, v1beta1: 404, fails: "no v1beta1", absent: true},
	} {
		t.Run(name, func(t *testing.T) {
			codes := map[string]int{"v1": c.v1, "v1beta1": c.v1beta1}
			claims := claimsServedBy(t, func(version string, _ *http.Request) int { return codes[version] })

			list, err := claims.ListWithContext(t.Context(), metav1.ListOptions{})

			if c.fails != "" {
				require.EqualError(t, err, c.fails)
				assert.Equal(t, c.absent, apierrors.IsNotFound(err))
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, list.(*listOf[kube.NodeClaim]).Items[0].Name)
			changes, err := claims.WatchWithContext(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			defer changes.Stop()
			assert.Equal(t, c.want, (<-changes.ResultChan()).Object.(metav1.Object).GetName())
		})
	}
}

func TestAVersionThatHangsIsTriedLastNextTime(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	claims := claimsServedBy(t, func(version string, r *http.Request) int {
		if version == "v1" {
			giveUp()
			<-r.Context().Done()
		}
		return http.StatusOK
	})
	_, err := claims.ListWithContext(ctx, metav1.ListOptions{})
	require.Error(t, err)

	for _, page := range []string{"", "second"} {
		list, err := claims.ListWithContext(t.Context(), metav1.ListOptions{Continue: page})
		require.NoError(t, err)
		assert.Equal(t, "v1beta1", list.(*listOf[kube.NodeClaim]).Items[0].Name)
	}
}
