package redact

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A namespace can be named 30, 5m or drain. Such a name is replaced where a sentence has a name. Elsewhere
// the word is ours and stays: an alias in its place would spoil the sentence, and give the name away.

// vocabularyText has our words, and some pairs of them, one on each line. internal/generate writes it.
//
//go:embed vocabulary.txt
var vocabularyText string

var vocabulary = sync.OnceValue(func() map[string]bool { return setOf(strings.FieldsFunc(vocabularyText, unicode.IsControl)...) })

// measure matches a count, a duration, a version, a date or a time. An account ID is longer than a count.
var measure = regexp.MustCompile(`^(\d{1,9}|(\d{1,9}(\.\d+)?(ms|[smhd]))+|v?\d{1,4}\.\d{1,3}|v\d+(\.\d+){0,2}|UTF-\d+|` +
	`\d{4}-\d\d-\d\d|(\d{4}-\d\d-\d\dT)?\d\d:\d\d(:\d\d(\.\d+)?)?Z?)$`)

func inVocabulary(word string) bool {
	return vocabulary()[word] || vocabulary()[strings.TrimSuffix(word, "s")]
}

// mayBeOurs reports whether our own sentences can have the word.
func mayBeOurs(word string) bool {
	return inVocabulary(word) || measure.MatchString(word) || fieldPath.MatchString(word)
}

// mention is a word with what stands around it.
type mention struct {
	before, word, after string
}

// lookBack is more than any of our commands takes, with two names of the greatest length.
const lookBack = 700

// introducers are the words that the name of such a thing follows.
var introducers = map[string]noun{
	"cluster": "cluster", "pool": "pool", "node": nounNode, "name": nounNode, "nodeclaim": nounClaim, "namespace": nounNamespace,
	"poddisruptionbudget": nounBudget, "volume": nounVolume, "volumeattachment": nounAttachment, "finalizer": nounFinalizer,
}

// previous is the word before, in lower case. Names that only commas part share it. It is ^ at the start of a text or a bracket.
func (m mention) previous() string {
	end := strings.LastIndexAny(m.before, " (")
	if end < 0 || m.before[end] == '(' {
		return "^"
	}
	return strings.ToLower(m.before[strings.LastIndexAny(m.before[:end], " (")+1 : end])
}

// introduced returns what the word before says that this one is.
func (m mention) introduced() noun { return introducers[strings.TrimSuffix(m.previous(), "s")] }

var (
	// objectArgument ends where a command names an object: after the kind, or after a verb that takes none.
	objectArgument = regexp.MustCompile("`kubectl ((get|describe|delete|edit|patch) [^ `]+|cordon|uncordon|drain|logs) ([^`]*[ =])?'?$")
	itemStart      = regexp.MustCompile(`(^|\n|[:,] | and )$`)
	itemEnd        = regexp.MustCompile(`^($|[.,;:)\n]| \(| and )`)
)

// isInKey reports whether a slash joins the word to another, as in namespace/name or in a path.
func (m mention) isInKey() bool {
	left, joined := strings.CutSuffix(m.before, "/")
	if !joined {
		return strings.HasPrefix(m.after, "/")
	}
	return !domains[left[strings.LastIndexAny(left, " ,(=`")+1:]]
}

func (m mention) isArgument() bool {
	return objectArgument.MatchString(m.before) && !strings.HasSuffix(m.before, " -o ") && !strings.HasPrefix(m.after, "=")
}

func (m mention) isListed() bool {
	isSubject := m.before == "" && strings.HasPrefix(m.after, " was ")
	return isSubject || itemStart.MatchString(m.before) && itemEnd.MatchString(m.after)
}

// continuesOurs reports whether our sentences have the word in just this place, as in "the node went down".
func (m mention) continuesOurs() bool {
	pair := m.previous() + " " + m.word
	if itemEnd.MatchString(m.after) {
		pair += "."
	}
	return vocabulary()[pair]
}

// names reports whether the word stands where a sentence would name one of those things.
func (m mention) names(nouns []noun) bool {
	switch {
	case m.isArgument(), slices.Contains(nouns, nounFile) && strings.HasPrefix(m.after, ":"):
		return true
	case m.continuesOurs():
		return false
	case m.introduced() != "" && slices.Contains(nouns, m.introduced()):
		return true
	}
	// A pod or a workload is always written with its namespace, and a slash.
	keyed := slices.ContainsFunc(nouns, noun.isKeyed)
	standsAlone := slices.ContainsFunc(nouns, func(n noun) bool { return !n.isKeyed() && !n.isVague() || n == "" && !keyed })
	return standsAlone && m.isListed()
}

func setOf(words ...string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words {
		set[word] = true
	}
	return set
}
