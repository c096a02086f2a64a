package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/config"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/internal/weburl"
)

// Address is where the user says that a server is. It may be empty.
type Address struct {
	// Flag starts the names of its flags: "prometheus" has --prometheus-url and --prometheus-config.
	Flag string
	URL  string
	// ConfigFile names a Prometheus http_config.
	ConfigFile string
}

func (a Address) validate() error {
	if a.URL == "" && a.ConfigFile != "" { // credentials must not go to an address that someone else chose
		return fmt.Errorf("--%s-config needs --%[1]s-url", a.Flag)
	}
	if _, ok := weburl.Parse(a.URL); a.URL != "" && !ok {
		return fmt.Errorf("--%s-url must start with http:// or https://, and have a host", a.Flag)
	}
	_, err := a.client()
	return err
}

func (a Address) client() (*http.Client, error) {
	settings := new(config.DefaultHTTPClientConfig)
	if a.ConfigFile != "" {
		text, err := os.ReadFile(a.ConfigFile)
		if err != nil {
			return nil, fmt.Errorf("--%s-config: %w", a.Flag, err)
		}
		if settings, err = config.LoadHTTPConfig(string(text)); err != nil { // the error would quote the file
			return nil, fmt.Errorf("--%s-config: %s is not a Prometheus http_config", a.Flag, a.ConfigFile)
		}
		settings.SetDirectory(filepath.Dir(a.ConfigFile))
	}
	client, err := config.NewClientFromConfig(*settings, a.Flag)
	if err != nil {
		return nil, fmt.Errorf("--%s-config: %w", a.Flag, err)
	}
	return client, nil
}

// reach finds the way to a server: the address that the user gave, or else the one that nodeobit has.
// A Service is reached through the API server, and anything else from this machine.
func (e *exam) reach(ctx context.Context, given Address, configured string) (*server, error) {
	address, ok := weburl.Parse(cmp.Or(given.URL, configured))
	if !ok {
		return nil, errors.New("its address is not a plain http or https URL")
	}
	if given.URL == "" && isLocal(address.Hostname()) {
		return nil, errors.New("its address is inside nodeobit's own pod")
	}
	if given.ConfigFile == "" { // the API server does not pass credentials on
		service, err := e.findService(ctx, address.Hostname())
		if service != nil {
			return e.reachService(service, address)
		}
		if err != nil && given.URL == "" {
			return nil, err
		}
	}
	client, err := given.client()
	return &server{name: address.Host, base: address, client: client}, err
}

func isLocal(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified() || ip.IsLinkLocalUnicast()
}

// serviceOf reads a host as the cluster's DNS would. "a.b" is not certain: it may as well be a domain.
func serviceOf(host, ownNamespace string) (namespace, name string, isCertain bool) {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	svc := slices.Index(labels, "svc")
	switch {
	case isLocal(host), slices.ContainsFunc(labels, func(l string) bool { return validation.IsDNS1123Label(l) != nil }):
		return "", "", false
	case len(labels) == 1:
		return ownNamespace, labels[0], true
	case len(labels) == 2:
		return labels[1], labels[0], false
	case svc >= 2:
		domain := strings.Join(labels[svc+1:], ".")
		return labels[svc-1], labels[svc-2], domain == "" || domain == "cluster.local"
	}
	return "", "", false
}

// findService returns neither a Service nor an error for a host outside the cluster.
func (e *exam) findService(ctx context.Context, host string) (*corev1.Service, error) {
	namespace, name, isCertain := serviceOf(host, e.namespace())
	if name == "" {
		return nil, nil
	}
	service, err := e.client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		return service, nil
	}
	if !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the Service %s/%s cannot be read: %s", namespace, name, clause(err.Error()))
	}
	if !isCertain {
		_, err := e.client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
		isCertain = err == nil
	}
	if isCertain {
		return nil, broken(fmt.Sprintf("the Service %s/%s does not exist", namespace, name))
	}
	return nil, nil
}

func (e *exam) reachService(service *corev1.Service, address *url.URL) (*server, error) {
	name := fmt.Sprintf("the Service %s/%s", service.Namespace, service.Name)
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	hasPort := slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) == port })
	switch {
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, errors.New(name + " is only another name for a host outside the cluster")
	case !hasPort && service.Spec.ClusterIP == corev1.ClusterIPNone: // its pods can still be reached on any port
		return nil, errors.New(name + " does not list the port " + port)
	case !hasPort:
		return nil, broken(name + " has no port " + port)
	}
	client, err := rest.HTTPClientFor(e.Cluster)
	if err != nil {
		return nil, err
	}
	base := e.client.CoreV1().RESTClient().Get().Namespace(service.Namespace).Resource("services").
		Name(address.Scheme + ":" + service.Name + ":" + port).SubResource("proxy").URL()
	// Cleaned first, so that ".." in an address cannot aim the user's credentials at another part of the API.
	base.Path, base.RawQuery = path.Join(base.Path, path.Clean("/"+address.Path)), ""
	return &server{name: name, base: base, client: client, isProxied: true}, nil
}
