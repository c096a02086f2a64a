package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSectionsAreClosedAndValuesAreDescribed(t *testing.T) {
	root, rows, err := describeValues([]byte(`
image:
  # Either | or.
  # schema: {items: {enum: [a, b]}}
  tags: []
# Free form.
labels: {a: b}
`))
	require.NoError(t, err)

	properties, err := json.Marshal(root["properties"])
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"global": {"type": "object"},
		"labels": {"type": "object", "description": "Free form."},
		"image": {"type": "object", "additionalProperties": false, "properties": {
			"tags": {"type": "array", "description": "Either | or.", "items": {"enum": ["a", "b"]}}}}}`, string(properties))
	assert.Equal(t, "| `image.tags` | `[]` | Either \\| or. Any of `a`, `b`. |\n| `labels` | `{a: b}` | Free form. |\n", rows)
}

func TestAValueNeedsAComment(t *testing.T) {
	_, _, err := describeValues([]byte("image:\n  tag: x\n"))
	assert.EqualError(t, err, "image.tag has no comment")
}
