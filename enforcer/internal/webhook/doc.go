// Package webhook serves the admission routes that the controllers register. It also keeps their certificate
// and their configuration, and probes whether the API server reaches them.
//
// Every replica serves them. They need a Service, and an empty Secret and a MutatingWebhookConfiguration of one name.
//
// The first replica to find the Secret empty writes a self-signed certificate into it, for the host in clientConfig; the
// others lose that race and use the winner's. The Secret is read through the API and is not mounted. Every 10 seconds each
// replica checks the certificate, renews it if it is within 30 days of its ten years, and puts it in caBundle if it is
// missing there. So the manifests are the same at every render, and cert-manager is not needed.
//
// Once a minute the leader creates a labelled Lease as a dry run, and sees whether the webhook marked it. After four failures
// in a row, 3 seconds apart, it logs a warning and sets nodeobit_webhook_reachable to 0: usually a firewall keeps the control
// plane from the pods' port.
package webhook
