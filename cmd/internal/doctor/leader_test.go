package doctor

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/internal/apiclient"
)

// takeover serves a Lease that its holder has just renewed for the last time. Another takes it at that time.
type takeover time.Time

func (at takeover) RoundTrip(*http.Request) (*http.Response, error) {
	holder, version := "gone_x", 1
	if time.Now().After(time.Time(at)) {
		holder, version = "next_y", 2
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	err := json.NewEncoder(response).Encode(coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: strconv.Itoa(version)},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(15))},
	})
	return response.Result(), err
}

func TestALeaderIsOneThatRenews(t *testing.T) {
	for name, c := range map[string]struct {
		ready  int32
		after  time.Duration
		leader string
		takes  time.Duration
	}{
		"a ready replica takes over": {1, 23 * time.Second, "next", 23 * time.Second},
		"none does":                  {1, time.Hour, "", takeoverWait},
		"none is there to":           {0, time.Hour, "", renewalWait},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			client, err := apiclient.New(&rest.Config{Host: "http://cluster.test", Transport: takeover(began.Add(c.after)), QPS: -1})
			require.NoError(t, err)
			deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "tools"}}
			deployment.Status.ReadyReplicas = c.ready
			leader, err := (&exam{client: client, installation: &installation{deployment: deployment}}).awaitRenewal(t.Context())
			require.NoError(t, err)
			assert.Equal(t, c.leader, leader, name)
			assert.WithinDuration(t, began.Add(c.takes), time.Now(), leasePoll, name)
		})
	}
}
