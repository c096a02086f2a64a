package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/internal/delay"
)

const (
	requestTimeout  = 10 * time.Second
	checkEvery      = 10 * time.Second
	certificateLife = 10 * 365 * 24 * time.Hour
	renewBefore     = 30 * 24 * time.Hour
)

// Server is one replica's end of the webhook.
type Server struct {
	Client apiclient.Interface
	Log    *slog.Logger
	// Name is that of the MutatingWebhookConfiguration, and of the Secret in Namespace.
	Namespace, Name string
	// URL, if set, has both objects created, for a nodeobit that runs outside the cluster.
	URL string
	// HasLeader is true if a Lease in Namespace shows whether it runs.
	HasLeader bool
	// Routes are those that the controllers have registered.
	Routes []Route
	// Answers counts by route and answer.
	Answers *prometheus.CounterVec

	certificate atomic.Pointer[tls.Certificate]
}

// tlsConfig serves whichever certificate the Secret last held.
func (s *Server) tlsConfig() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if certificate := s.certificate.Load(); certificate != nil {
			return certificate, nil
		}
		return nil, errors.New("no certificate yet")
	}}
}

// KeepCertificate keeps the Secret, the configuration and this replica agreed, until the context ends.
// Replicas need no leader for it: each write names the version that it read, so one wins.
func (s *Server) KeepCertificate(ctx context.Context) {
	for logged, wait := "", time.Duration(0); delay.For(ctx, wait); {
		err := s.agree(ctx)
		switch wait = checkEvery; {
		case err == nil:
			logged = ""
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			wait = time.Second
		case err.Error() != logged && ctx.Err() == nil:
			logged = err.Error()
			s.Log.Warn("cannot set the webhook up, so pods may not be held", "error", err)
		}
	}
}

func (s *Server) agree(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configuration, err := s.configuration(ctx)
	if err != nil {
		return fmt.Errorf("the MutatingWebhookConfiguration %s: %w", s.Name, err)
	}
	host, err := hostOf(configuration)
	if err != nil {
		return err
	}
	chain, err := s.loadCertificate(ctx, host)
	if err != nil {
		return fmt.Errorf("the Secret %s/%s: %w", s.Namespace, s.Name, err)
	}
	return s.trust(ctx, configuration, chain)
}

func hostOf(configuration *registrationv1.MutatingWebhookConfiguration) (string, error) {
	for _, hook := range configuration.Webhooks {
		if service := hook.ClientConfig.Service; service != nil {
			return service.Name + "." + service.Namespace + ".svc", nil
		}
		if address, err := url.Parse(*hook.ClientConfig.URL); err == nil {
			return address.Hostname(), nil
		}
	}
	return "", fmt.Errorf("the MutatingWebhookConfiguration %s has no webhook", configuration.Name)
}

func (s *Server) loadCertificate(ctx context.Context, host string) (chain []byte, err error) {
	secret, err := s.secret(ctx)
	if err != nil {
		return nil, err
	}
	pair, err := keyPair(secret)
	if err != nil || pair.Leaf.VerifyHostname(host) != nil || time.Until(pair.Leaf.NotAfter) < renewBefore {
		chain, key, err := selfSigned(host)
		if err != nil {
			return nil, err
		}
		secret.Data = map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}
		if secret, err = s.Client.CoreV1().Secrets(s.Namespace).Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
			return nil, err
		}
		if pair, err = keyPair(secret); err != nil {
			return nil, err
		}
		s.Log.Info("made the webhook's certificate", "host", host)
	}
	s.certificate.Store(&pair)
	return secret.Data[corev1.TLSCertKey], nil
}

func keyPair(secret *corev1.Secret) (tls.Certificate, error) {
	return tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}

func (s *Server) trust(ctx context.Context, read *registrationv1.MutatingWebhookConfiguration, chain []byte) error {
	wanted, stale := read.DeepCopy(), false
	for i := range wanted.Webhooks {
		bundle := &wanted.Webhooks[i].ClientConfig.CABundle
		stale = stale || !bytes.Equal(*bundle, chain)
		*bundle = chain
	}
	if !stale {
		return nil
	}
	patch, err := client.StrategicMergeFrom(read, client.MergeFromWithOptimisticLock{}).Data(wanted)
	if err == nil {
		_, err = s.configurations().Patch(ctx, s.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}
