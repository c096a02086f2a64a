package frame

import (
	"bytes"

	nodes "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

const (
	// maxYAML and maxYAMLValues bound one object. The parser needs about 1 KiB for each value, and the
	// API server stores no more than 1.5 MiB.
	maxYAML       = 8 << 20
	maxYAMLValues = 100_000
	// Aliases may make an object maxGrowth times as large, so that the cost follows the file's size.
	maxGrowth = 10
)

var (
	errBrokenYAML = skip.Lost("YAML that is cut off or broken")
	errLongYAML   = skip.Lost("a YAML object of more than 8 MiB or 100,000 values")
	errAliases    = skip.Lost("a YAML object whose aliases expand it past 8 MiB, 100,000 values or 10 times its size")
)

// yamlToJSON converts a document that is within the limits. Its errors never quote the text, which could contain a secret.
func yamlToJSON(document []byte) ([]byte, error) {
	if len(document) > maxYAML || mostValues(document) > maxYAMLValues {
		return nil, errLongYAML
	}
	if bytes.IndexByte(document, '&') >= 0 && bytes.IndexByte(document, '*') >= 0 {
		var root nodes.Node
		if nodes.Unmarshal(document, &root) != nil {
			return nil, errBrokenYAML
		}
		left := allowance{bytes: min(maxYAML, maxGrowth*len(document)), values: 2 * maxYAMLValues}
		if !left.covers(&root) {
			return nil, errAliases
		}
	}
	object, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, errBrokenYAML
	}
	return object, nil
}

// mostValues bounds the values of a document without parsing it: each follows one of these marks.
func mostValues(document []byte) (n int) {
	for _, mark := range []string{": ", ":\n", ":\r", "- ", "-\n", "-\r", "? ", "?\n", ",", "[", "{"} {
		n += bytes.Count(document, []byte(mark))
	}
	return n
}

// allowance is what a document may still expand to. Keys count as values here.
type allowance struct{ bytes, values int }

func (a *allowance) covers(n *nodes.Node) bool {
	a.bytes, a.values = a.bytes-len(n.Value)-1, a.values-1
	if a.bytes < 0 || a.values < 0 || n.Alias != nil && !a.covers(n.Alias) {
		return false
	}
	for _, child := range n.Content {
		if !a.covers(child) {
			return false
		}
	}
	return true
}
