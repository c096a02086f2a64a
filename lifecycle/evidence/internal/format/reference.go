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

func (r *reference) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		*r = referenceTo(string(loosejson.Text(raw)))
		return nil
	}
	c := loosejson.At(raw)
	for key := range c.Members() {
		switch string(key) {
		case "name":
			r.Name = string(loosejson.Text(c.Raw()))
		case "namespace":
			r.Namespace = string(loosejson.Text(c.Raw()))
		}
	}
	return c.Err()
}

func referenceTo(text string) reference {
	if namespace, name, ok := strings.Cut(text, "/"); ok {
		return reference{namespace, name}
	}
	return reference{Name: text}
}
