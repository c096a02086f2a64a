package doctor

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/deploy"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

const applyCRDs = "Upgrade the chart with crd.install=true, or run `kubectl apply -f deploy/crds`."

// checkCRDs compares fields, since the API server drops those that an old CRD does not have, and reports no error.
func (e *exam) checkCRDs(ctx context.Context) Result {
	crds, err := deploy.CRDs()
	if err != nil {
		return cannot("read the list of CRDs", err)
	}
	var kinds []string
	for _, wanted := range crds {
		var found apiextensionsv1.CustomResourceDefinition
		text, err := e.client.Discovery().RESTClient().Get().
			AbsPath("apis", apiextensionsv1.SchemeGroupVersion.String(), "customresourcedefinitions", wanted.Name).DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(text, &found)
		}
		kind := wanted.Spec.Names.Kind
		switch {
		case apierrors.IsNotFound(err), found.DeletionTimestamp != nil:
			return failed("The CRD %s is not installed, so no %s can be stored.", wanted.Name, kind).fix(applyCRDs)
		case err != nil:
			return cannot("read the CRD "+wanted.Name, err)
		}
		if missing := missingFrom(found, wanted); len(missing) > 0 {
			return failed("The CRD %s is out of date: it lacks %s.", wanted.Name, phrase.SomeOf(missing)).fix(applyCRDs)
		}
		kinds = append(kinds, kind)
	}
	return passed("The CRDs of %s are installed and up to date.", strings.Join(kinds, " and "))
}

func missingFrom(found, wanted apiextensionsv1.CustomResourceDefinition) (missing []string) {
	for _, version := range wanted.Spec.Versions {
		i := slices.IndexFunc(found.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Name == version.Name && v.Served && v.Schema != nil && v.Schema.OpenAPIV3Schema != nil
		})
		if i < 0 {
			missing = append(missing, "the version "+version.Name)
			continue
		}
		missing = append(missing, missingFields("", found.Spec.Versions[i].Schema.OpenAPIV3Schema, version.Schema.OpenAPIV3Schema)...)
	}
	return missing
}

func missingFields(path string, found, wanted *apiextensionsv1.JSONSchemaProps) (missing []string) {
	if wanted.Items != nil && found.Items != nil && found.Items.Schema != nil {
		return missingFields(path, found.Items.Schema, wanted.Items.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Properties)) {
		if field, has := found.Properties[name]; has {
			missing = append(missing, missingFields(path+name+".", &field, new(wanted.Properties[name]))...)
		} else {
			missing = append(missing, "the field "+path+name)
		}
	}
	return missing
}
