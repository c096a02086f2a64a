// Package redact replaces the names, addresses and IDs in obituaries, so that a report can be public.
//
// It works on the obituaries and not on an output, so every format agrees. Every string is replaced
// unless fields.go says otherwise, so a field that is added later is hidden until someone decides
// that it may show.
package redact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/rules"
)

// Redactor gives each name one alias, such as node-3. Aliases are numbered in order of appearance,
// so unlike a hash they cannot be checked against a guess. It is not safe for concurrent use.
type Redactor struct {
	// nouns has everything that each name was seen to be.
	nouns   map[string][]noun
	aliases map[string]string
	counts  map[noun]int
	// harmless has the aliases, and the values of public fields.
	harmless map[string]bool
	// phrases replaces the names that are more than one word.
	phrases *strings.Replacer
	began   time.Time
}

// Contents is all of a report that has names in it.
type Contents struct {
	Obituaries []rules.Obituary
	Births     []rules.Birth
	Rotations  []rules.Rotation
	Forecast   *check.Result
	Team       []v1alpha1.WorkloadDisruption
}

// New learns the names in the contents, and those of the files that were read.
func New(contents Contents, files []string) *Redactor {
	r := &Redactor{nouns: map[string][]noun{}, aliases: map[string]string{}, counts: map[noun]int{}, harmless: map[string]bool{}}
	var names []string
	var sentences []func() string
	learn := func(n noun, name string) string {
		known, ok := r.nouns[name]
		if !ok {
			names = append(names, name)
		}
		if !slices.Contains(known, n) {
			r.nouns[name] = append(known, n)
		}
		return name
	}
	for _, file := range files {
		handling{noun: nounFile}.eachName(file, learn)
	}
	read := func(h handling, text string) string {
		switch h.treatment {
		case public:
			r.harmless[text] = true
		case named, coded:
			h.eachName(text, learn)
		case prose, failure:
			sentences = append(sentences, func() string { return r.value(h, text) })
		}
		return text
	}
	for _, o := range contents.Obituaries { // one at a time, since each is copied
		r.began = cmp.Or(r.began, o.Start)
		rewrite(reflect.ValueOf(&o).Elem(), handling{}, read)
	}
	if len(contents.Births) > 0 {
		r.began = cmp.Or(r.began, contents.Births[0].Start)
	}
	contents.Obituaries = nil
	rewrite(reflect.ValueOf(&contents).Elem(), handling{}, read)
	for _, name := range names {
		nouns := r.nouns[name]
		r.alias(nouns[max(slices.IndexFunc(nouns, func(n noun) bool { return !n.isVague() }), 0)], name)
	}
	r.phrases = r.replacerOf(slices.DeleteFunc(names, isWord))
	// Some names are only in a sentence. They get their aliases now, so that no filter changes those.
	for _, redact := range sentences {
		redact()
	}
	return r
}

func (r *Redactor) isA(name string, nouns ...noun) bool {
	return slices.ContainsFunc(r.nouns[name], func(n noun) bool { return slices.Contains(nouns, n) })
}

// replacerOf also knows each name as a shell hint or a warning spells it.
func (r *Redactor) replacerOf(phrases []string) *strings.Replacer {
	slices.SortStableFunc(phrases, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, name := range phrases {
		for _, spelling := range slices.Compact([]string{name, phrase.InShellQuotes(name), plain.Text(name)}) {
			pairs = append(pairs, spelling, r.aliases[name])
		}
	}
	return strings.NewReplacer(pairs...)
}

// Contents returns a redacted copy of what [New] was given, or of a part of that.
func (r *Redactor) Contents(c Contents) Contents {
	rewrite(reflect.ValueOf(&c).Elem(), handling{}, r.value)
	return c
}

func (r *Redactor) value(h handling, text string) string {
	switch h.treatment {
	case public:
		return text
	case erased:
		return ""
	case prose:
		return r.sentence(text)
	case failure:
		return r.failure(text)
	}
	return h.eachName(text, r.alias)
}

func (r *Redactor) alias(n noun, name string) string {
	if alias, ok := r.aliases[name]; ok {
		return alias
	}
	var alias string
	for taken := true; taken; _, taken = r.nouns[alias] {
		r.counts[n]++
		alias = fmt.Sprint(cmp.Or(n, "name"), "-", r.counts[n])
	}
	if n == nounTrace {
		// A real trace ID is a hash of the node's identity. The time keeps two reports apart in one backend.
		sum := sha256.Sum256(fmt.Append(nil, alias, r.began.UnixNano()))
		alias = hex.EncodeToString(sum[:16])
	}
	r.aliases[name], r.harmless[alias] = alias, true
	return alias
}
