package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/deploy"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

const reviewsAtOnce = 8

type access = authorizationv1.ResourceAttributes

// checkPermissions asks the API server, so any authorizer counts, and so does a role that the chart did not make.
func (e *exam) checkPermissions(ctx context.Context) Result {
	all, err := deploy.Permissions()
	if err != nil {
		return cannot("read the list of permissions", err)
	}
	account := cmp.Or(e.deployment.Spec.Template.Spec.ServiceAccountName, "default")
	groups := []string{"system:serviceaccounts", "system:serviceaccounts:" + e.namespace(), "system:authenticated"}
	needed := e.neededOf(all)
	refused := make([]string, len(needed))
	reviews, ctx := errgroup.WithContext(ctx)
	reviews.SetLimit(reviewsAtOnce)
	for i := range needed {
		reviews.Go(func() error {
			review, err := e.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{
					User:               "system:serviceaccount:" + e.namespace() + ":" + account,
					Groups:             groups,
					ResourceAttributes: &needed[i],
				},
			}, metav1.CreateOptions{})
			if err == nil && !review.Status.Allowed {
				refused[i] = describeAccess(needed[i])
			}
			return err
		})
	}
	if err := reviews.Wait(); err != nil {
		return cannot("create a SubjectAccessReview, which asks what nodeobit may do", err)
	}
	if refused = slices.DeleteFunc(refused, func(s string) bool { return s == "" }); len(refused) > 0 {
		return failed("The ServiceAccount %s may not %s.", account, phrase.SomeOf(refused)).
			fix("Upgrade the chart, which restores its roles. If you keep your own roles, allow this: %s.", strings.Join(refused, "; "))
	}
	return passed("The ServiceAccount %s has all %d permissions that it needs.", account, len(needed))
}

// neededOf picks the lines that the chart's rbac.yaml picks.
func (e *exam) neededOf(all []deploy.Permission) (needed []access) {
	wanted := map[string]bool{"always": true, "enforcement": len(e.settings.Actions) > 0, "webhook": len(e.webhooks()) > 0}
	for _, action := range e.settings.Actions {
		wanted[string(action)] = true
	}
	for _, p := range all {
		if !wanted[p.For] || p.Cleanup {
			continue
		}
		if p.In == "own" {
			p.In = e.namespace()
		}
		if p.For == "webhook" {
			p.Names = []string{e.settings.WebhookName}
		}
		for _, a := range accessesOf(p) {
			if !slices.Contains(needed, a) {
				needed = append(needed, a)
			}
		}
	}
	return needed
}

func accessesOf(p deploy.Permission) (all []access) {
	if len(p.Names) == 0 {
		p.Names = []string{""}
	}
	for _, resource := range p.Resources {
		resource, subresource, _ := strings.Cut(resource, "/")
		for _, verb := range p.Verbs {
			for _, name := range p.Names {
				all = append(all, access{
					Namespace: p.In, Verb: verb, Group: p.Group, Resource: resource, Subresource: subresource, Name: name,
				})
			}
		}
	}
	return all
}

func describeAccess(a access) string {
	text := a.Verb + " " + strings.TrimSuffix(a.Resource+"."+a.Group, ".")
	if a.Subresource != "" {
		text += "/" + a.Subresource
	}
	if a.Name != "" {
		text += " named " + a.Name
	}
	if a.Namespace != "" {
		text += " in the namespace " + a.Namespace
	}
	return text
}
