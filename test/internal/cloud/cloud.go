// Package cloud is the test cloud. Its instances are simulated machines that take time to terminate.
package cloud

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
)

const (
	// InstanceType is the only type on offer.
	InstanceType = "test.large"
	// Zone is the only zone.
	Zone = "zone-a"
	// DriftAnnotation on a NodeClaim makes the cloud report it as drifted, with the value as the reason.
	DriftAnnotation = "test.nodeobit.dev/drifted"

	shutdownDelay = 2 * time.Second
)

// Instance is what the cloud's HTTP API says of a machine. A launch gives the labels and taints.
type Instance struct {
	Name       string
	ProviderID string
	Labels     map[string]string
	Taints     []corev1.Taint
}

// terminationTime runs from the terminate call until the instance is gone. It ends before the Node can
// turn Unknown: keep the instance to see that.
const terminationTime = 12 * time.Second

// Config is how the cloud launches instances.
type Config struct {
	// Kubelet is the template of each machine. The launch sets its name, provider ID, labels and taints.
	Kubelet kubelet.Config
	// NoBoot leaves new machines switched off, so that they never register unless the test boots them.
	NoBoot bool
	// NoStartupTaints launches machines without their taints, as a broken bootstrap script does.
	NoStartupTaints bool
}

type instance struct {
	Instance
	machine           *kubelet.Machine
	terminating, kept bool
}

// Cloud has the instances, by node name.
type Cloud struct {
	fleet *kubelet.Fleet

	mu        sync.Mutex
	config    Config
	launched  int
	instances map[string]*instance
}

// New returns a cloud with no instances.
func New(fleet *kubelet.Fleet, config Config) *Cloud {
	return &Cloud{fleet: fleet, config: config, instances: map[string]*instance{}}
}

// Configure changes how instances are launched from now on.
func (c *Cloud) Configure(change func(*Config)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.config)
}

// Exists reports whether the cloud still lists the instance.
func (c *Cloud) Exists(name string) bool { return c.with(name, func(*instance) {}) }

// Keep keeps the instance listed after its terminate call, until Remove. Its machine still shuts down.
func (c *Cloud) Keep(name string) { c.with(name, func(i *instance) { i.kept = true }) }

// Remove switches the machine off and forgets the instance, whether or not anyone asked to terminate it.
func (c *Cloud) Remove(name string) { c.with(name, c.remove) }

// Terminate is the terminate call. It reports whether the instance exists.
func (c *Cloud) Terminate(name string) bool {
	return c.with(name, func(i *instance) {
		if i.terminating {
			return
		}
		i.terminating = true
		time.AfterFunc(shutdownDelay, i.machine.ShutDown)
		time.AfterFunc(terminationTime, func() {
			c.with(name, func(i *instance) {
				if !i.kept {
					c.remove(i)
				}
			})
		})
	})
}

// Handler serves the API that Karpenter's provider calls.
func (c *Cloud) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /instances", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(c.list()) })
	mux.HandleFunc("POST /instances", func(w http.ResponseWriter, r *http.Request) {
		var request Instance
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(c.launch(request))
	})
	mux.HandleFunc("GET /instances/{name}", func(w http.ResponseWriter, r *http.Request) {
		if !c.with(r.PathValue("name"), func(i *instance) { _ = json.NewEncoder(w).Encode(i.Instance) }) {
			http.NotFound(w, r)
		}
	})
	mux.HandleFunc("DELETE /instances/{name}", func(w http.ResponseWriter, r *http.Request) {
		if !c.Terminate(r.PathValue("name")) {
			http.NotFound(w, r)
		}
	})
	return mux
}

func (c *Cloud) launch(launched Instance) Instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.launched++
	launched.Name = fmt.Sprintf("node-%03d", c.launched)
	launched.ProviderID = "test:///" + Zone + "/" + launched.Name
	if c.config.NoStartupTaints {
		launched.Taints = nil
	}
	config := c.config.Kubelet
	config.Name, config.ProviderID, config.Labels, config.Taints = launched.Name, launched.ProviderID, launched.Labels, launched.Taints
	machine := c.fleet.Add(config)
	c.instances[launched.Name] = &instance{Instance: launched, machine: machine}
	if !c.config.NoBoot {
		machine.Boot()
	}
	return launched
}

func (c *Cloud) list() (instances []Instance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, i := range c.instances {
		instances = append(instances, i.Instance)
	}
	return instances
}

func (c *Cloud) remove(i *instance) {
	i.machine.PowerOff()
	delete(c.instances, i.Name)
}

// with calls do under the lock if the instance exists, and reports whether it does.
func (c *Cloud) with(name string, do func(*instance)) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, exists := c.instances[name]
	if exists {
		do(i)
	}
	return exists
}
