package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/nodeobit/nodeobit/test/internal/proxy"
)

// The users that a test can act as.
const (
	// AdminUser may do anything.
	AdminUser = "admin"
	// NodeobitUser is bound to cluster-admin by the ClusterRoleBinding NodeobitBinding.
	NodeobitUser = "nodeobit"
	// NobodyUser may do nothing until a test binds a role to it.
	NobodyUser = "nobody"

	// NodeobitBinding can be deleted to take away nodeobit's permissions.
	NodeobitBinding = "test-nodeobit"

	kubeletUser           = "kubelet"
	karpenterUser         = "system:serviceaccount:kube-system:karpenter"
	controllerManagerUser = "system:kube-controller-manager"
	schedulerUser         = "system:kube-scheduler"
)

// tokenSecret keeps other users of the machine out of the cluster.
var tokenSecret = rand.Text()

func token(user string) string { return user + "." + tokenSecret }

// Kubeconfig returns the path of a kubeconfig for one of the users.
func (c *Cluster) Kubeconfig(user string) string {
	c.t.Helper()
	return c.writeKubeconfig(c.apiAddress, token(user))
}

// ProxiedKubeconfig returns a kubeconfig whose connections pass through a proxy of their own.
func (c *Cluster) ProxiedKubeconfig(user string) (string, *proxy.Proxy) {
	c.t.Helper()
	front := proxy.Start(c.t, c.apiAddress)
	return c.writeKubeconfig(front.Address, token(user)), front
}

// ServiceAccountKubeconfig returns a kubeconfig with a token of a ServiceAccount that exists.
func (c *Cluster) ServiceAccountKubeconfig(namespace, name string) string {
	c.t.Helper()
	issued, err := c.Clientset.CoreV1().ServiceAccounts(namespace).
		CreateToken(c.ctx(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return c.writeKubeconfig(c.apiAddress, issued.Status.Token)
}

func (c *Cluster) writeKubeconfig(address, token string) string {
	path := filepath.Join(c.Dir, rand.Text()[:8]+".kubeconfig")
	require.NoError(c.t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: "https://" + address, CertificateAuthority: c.CertFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

func (c *Cluster) restConfig(user, agent string) *rest.Config {
	return &rest.Config{
		Host: "https://" + c.apiAddress, TLSClientConfig: rest.TLSClientConfig{CAFile: c.CertFile},
		BearerToken: token(user), UserAgent: agent + "/v1.34.3", QPS: -1, WarningHandler: rest.NoWarnings{},
	}
}

func (c *Cluster) writeTokens() string {
	var lines strings.Builder
	for _, user := range []string{AdminUser, kubeletUser, karpenterUser, controllerManagerUser, schedulerUser} {
		fmt.Fprintf(&lines, "%s,%s,%[2]s,system:masters\n", token(user), user)
	}
	for _, user := range []string{NodeobitUser, NobodyUser} {
		fmt.Fprintf(&lines, "%s,%s,%[2]s\n", token(user), user)
	}
	return c.WriteFile("tokens.csv", lines.String())
}

func (c *Cluster) authorizeNodeobit() {
	c.Create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: NodeobitBinding},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: NodeobitUser}},
	})
}

// writeCertificate makes the one key that serves TLS and signs ServiceAccount tokens.
func (c *Cluster) writeCertificate() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(c.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test cluster"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(c.t, err)
	certPEM, err := cert.EncodeCertificates(&x509.Certificate{Raw: der})
	require.NoError(c.t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(c.t, err)
	c.CertFile, c.KeyFile = c.WriteFile("tls.crt", string(certPEM)), c.WriteFile("tls.key", string(keyPEM))
}
