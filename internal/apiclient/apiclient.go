// Package apiclient has the clients of the built-in API groups that nodeobit uses. Linking client-go's whole clientset
// would add those of all the others to the program, and to its memory.
package apiclient

import (
	"cmp"
	"fmt"

	"k8s.io/client-go/discovery"
	registration "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	apps "k8s.io/client-go/kubernetes/typed/apps/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	batch "k8s.io/client-go/kubernetes/typed/batch/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	policy "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// Interface is a part of the clientset's.
type Interface interface {
	AdmissionregistrationV1() registration.AdmissionregistrationV1Interface
	AppsV1() apps.AppsV1Interface
	AuthorizationV1() authorization.AuthorizationV1Interface
	BatchV1() batch.BatchV1Interface
	CoordinationV1() coordination.CoordinationV1Interface
	CoreV1() core.CoreV1Interface
	PolicyV1() policy.PolicyV1Interface
	Discovery() discovery.DiscoveryInterface
}

type clients struct {
	registration  *registration.AdmissionregistrationV1Client
	apps          *apps.AppsV1Client
	authorization *authorization.AuthorizationV1Client
	batch         *batch.BatchV1Client
	coordination  *coordination.CoordinationV1Client
	core          *core.CoreV1Client
	policy        *policy.PolicyV1Client
	discovery     *discovery.DiscoveryClient
}

// New returns clients that share their connections and their rate limit.
func New(config *rest.Config) (Interface, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	if config.RateLimiter == nil && config.QPS > 0 {
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	var c clients
	var errs [8]error
	c.registration, errs[0] = registration.NewForConfigAndClient(config, connection)
	c.apps, errs[1] = apps.NewForConfigAndClient(config, connection)
	c.authorization, errs[2] = authorization.NewForConfigAndClient(config, connection)
	c.batch, errs[3] = batch.NewForConfigAndClient(config, connection)
	c.coordination, errs[4] = coordination.NewForConfigAndClient(config, connection)
	c.core, errs[5] = core.NewForConfigAndClient(config, connection)
	c.policy, errs[6] = policy.NewForConfigAndClient(config, connection)
	c.discovery, errs[7] = discovery.NewDiscoveryClientForConfigAndClient(config, connection)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	return &c, nil
}

func (c *clients) AdmissionregistrationV1() registration.AdmissionregistrationV1Interface {
	return c.registration
}
func (c *clients) AppsV1() apps.AppsV1Interface                            { return c.apps }
func (c *clients) AuthorizationV1() authorization.AuthorizationV1Interface { return c.authorization }
func (c *clients) BatchV1() batch.BatchV1Interface                         { return c.batch }
func (c *clients) CoordinationV1() coordination.CoordinationV1Interface    { return c.coordination }
func (c *clients) CoreV1() core.CoreV1Interface                            { return c.core }
func (c *clients) PolicyV1() policy.PolicyV1Interface                      { return c.policy }
func (c *clients) Discovery() discovery.DiscoveryInterface                 { return c.discovery }
