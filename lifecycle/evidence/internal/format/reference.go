package format

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// reference is a logged object: {"name", "namespace"}, or "namespace/name".
type reference struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

var referenceDecoder = loosejson.NewDecoder[reference]()

// SetText implements [loosejson.Abbreviated].
func (r *reference) SetText(text string) { *r = referenceTo(text) }

func referenceTo(text string) reference {
	if namespace, name, ok := strings.Cut(text, "/"); ok {
		return reference{namespace, name}
	}
	return reference{Name: text}
}
