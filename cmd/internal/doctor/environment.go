package doctor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// variable is one of the container's. Its value must never be printed.
type variable struct {
	name, value string
	// isHidden is true if the value comes from a Secret or the like, which doctor does not read.
	isHidden bool
}

func (v variable) isSet() bool { return v.value != "" || v.isHidden }

// variable returns the first of these that is set. Of two with one name, the kubelet takes the last.
func (i *installation) variable(names ...string) variable {
	for _, name := range names {
		var found variable
		for _, v := range slices.DeleteFunc(slices.Clone(i.container.Env), func(v corev1.EnvVar) bool { return v.Name != name }) {
			found = variable{name, v.Value, v.ValueFrom != nil || hasReference(v.Value)}
		}
		if found.isSet() {
			return found
		}
	}
	return variable{}
}

// otlp returns a setting of the exporter, as the OpenTelemetry specification orders them.
func (i *installation) otlp(setting string) variable {
	return i.variable("OTEL_EXPORTER_OTLP_TRACES_"+setting, "OTEL_EXPORTER_OTLP_"+setting)
}

// hasReference finds a $(NAME), which the kubelet replaces in arguments and variables.
func hasReference(text string) bool { return strings.Contains(text, "$(") }
