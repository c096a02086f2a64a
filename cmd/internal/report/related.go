package report

import (
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// relatives are the nodes that have one relation to a disrupted one. A replacement that was not disrupted itself has no trace ID.
type relatives struct {
	Words string           `json:"words"`
	Nodes []lifecycle.Link `json:"nodes"`
}

func relativesOf(o *rules.Obituary) (all []relatives) {
	replaced := "replaced by"
	switch o.Outcome {
	case lifecycle.OutcomeCancelled:
		replaced = "was to be replaced by"
	case lifecycle.OutcomeInProgress:
		replaced = "to be replaced by"
	}
	for _, group := range []struct {
		relation lifecycle.Relation
		words    string
	}{{lifecycle.ReplacedNode, "replaces"}, {lifecycle.ReplacedBy, replaced}, {lifecycle.SameCommand, "taken with"}} {
		var nodes []lifecycle.Link
		for _, l := range o.Links {
			if l.Relation == group.relation && !hasNode(nodes, l.Node) { // a node can have several disruptions
				nodes = append(nodes, l)
			}
		}
		if len(nodes) > 0 && group.relation == lifecycle.ReplacedBy {
			nodes = withUndisrupted(nodes, o.BirthLinks)
		}
		if len(nodes) == 0 && group.relation == lifecycle.ReplacedBy {
			for _, claim := range o.Replacements {
				nodes = append(nodes, lifecycle.Link{Relation: group.relation, Node: claim})
			}
		}
		if len(nodes) > 0 {
			all = append(all, relatives{group.words, nodes})
		}
	}
	return all
}

func hasNode(links []lifecycle.Link, node string) bool {
	return slices.ContainsFunc(links, func(l lifecycle.Link) bool { return l.Node == node })
}

// withUndisrupted adds the replacements that have only a birth.
func withUndisrupted(replacements, births []lifecycle.Link) []lifecycle.Link {
	for _, birth := range births {
		if birth.Relation == lifecycle.ReplacementBirth && !hasNode(replacements, birth.Node) {
			replacements = append(replacements, lifecycle.Link{Relation: lifecycle.ReplacedBy, Node: birth.Node})
		}
	}
	return replacements
}

func relatedTo(o *rules.Obituary) string {
	var parts []string
	for _, group := range relativesOf(o) {
		names := make([]string, len(group.Nodes))
		for i, l := range group.Nodes {
			names[i] = l.Node
		}
		parts = append(parts, group.Words+" "+phrase.SomeOf(names))
	}
	return strings.Join(parts, "; ")
}
