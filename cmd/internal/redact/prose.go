package redact

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"
)

const wordPunctuation = ".-_:@"

var (
	fieldPath  = regexp.MustCompile(`^(spec|status|metadata)(\.[A-Za-z]+)+$`)
	hyphenated = regexp.MustCompile(`^\pL+(-+\pL+)+$`)
	// quotation runs to the end of the line if it was cut short.
	quotation = regexp.MustCompile(`"(\\.|[^"\\\n])*"?`)
)

// Message redacts a warning or an error. These can tell of any part of the input, and not only of what was
// learned, so quotations go whole, and so does any word but ours that has a hyphen or follows one such as "node".
func (r *Redactor) Message(text string) string {
	return eachMention(quotation.ReplaceAllString(r.phrases.Replace(text), `"…"`), func(m mention) string {
		if strings.HasSuffix(m.before, "Cluster ") && (m.word == "Autoscaler" || m.word == "API") {
			return m.word
		}
		isFlag := strings.HasSuffix(m.before, "-")
		unknownName := !isFlag && (hyphenated.MatchString(m.word) || m.introduced() != "")
		if unknownName && !inVocabulary(m.word) && !tools[m.word] || r.isMachineIn(m) {
			return r.name(m.word)
		}
		return r.word(m)
	})
}

// Namespace returns what the obituaries call that namespace.
func (r *Redactor) Namespace(name string) string { return r.name(name) }

// isMachineIn finds the node in "the trace of NAME" and "joined it to NAME".
func (r *Redactor) isMachineIn(m mention) bool {
	return r.isA(m.word, nounNode, nounClaim) && (strings.HasSuffix(m.before, " of ") || strings.HasSuffix(m.before, " to "))
}

// sentence replaces the names that were learned, and any other word that is shaped like a name, an address or an ID.
func (r *Redactor) sentence(text string) string { return eachMention(r.phrases.Replace(text), r.word) }

// failure redacts "what it tried (the error)". The error can be any text of the API server's or a webhook's.
func (r *Redactor) failure(text string) string {
	what, _, found := strings.Cut(text, " (")
	if !found {
		return r.sentence(text)
	}
	return r.sentence(what) + " (…)"
}

// eachMention passes each word through change.
func eachMention(text string, change func(mention) string) string {
	return mapRunsAt(text, inWord, func(start, end int) string {
		word := strings.Trim(text[start:end], wordPunctuation)
		if word == "" {
			return text[start:end]
		}
		from := start + strings.Index(text[start:end], word)
		to := from + len(word)
		return text[start:from] + change(mention{text[max(from-lookBack, 0):from], word, text[to:]}) + text[to:end]
	})
}

func (r *Redactor) word(m mention) string {
	alias, known := r.aliases[m.word]
	switch {
	case domains[m.word] && strings.HasPrefix(m.after, "/") && !strings.HasSuffix(m.before, "/"): // no namespace has a dot
		return m.word
	case m.isInKey(), strings.HasSuffix(m.before, " -n "):
		return r.name(m.word)
	case known && (!mayBeOurs(m.word) || m.names(r.nouns[m.word])):
		return alias
	case !mayBeOurs(m.word) && !tools[m.word] && (m.isArgument() || m.introduced() != "") && m.word == strings.ToLower(m.word):
		return r.name(m.word) // no field has it
	case !strings.ContainsAny(m.word, "0123456789.:@") || measure.MatchString(m.word) || fieldPath.MatchString(m.word):
		return m.word
	}
	if _, err := netip.ParseAddr(m.word); err == nil {
		return r.alias(nounAddress, m.word)
	}
	if key, _, isTaint := strings.Cut(m.word, ":"); isTaint && strings.HasSuffix(m.before, "/") && inVocabulary(key) {
		return m.word // under one of the public domains, or it would be in a key
	}
	if strings.Contains(m.word, ":") && !r.harmless[m.word] {
		return mapRuns(m.word, func(c rune) bool { return c != ':' }, r.partOfID)
	}
	return r.name(m.word)
}

// partOfID handles what colons part, as in system:serviceaccount:shop:web.
func (r *Redactor) partOfID(part string) string {
	if alias, known := r.aliases[part]; known {
		return alias
	}
	return r.word(mention{word: part})
}

// name replaces a word that is known to be a name, whether or not it was learned.
func (r *Redactor) name(word string) string {
	if _, known := r.aliases[word]; !known && (r.harmless[word] || everywhere[word] || domains[word]) {
		return word
	}
	return r.alias("", word)
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func inWord(c rune) bool { return isAlphanumeric(c) || strings.ContainsRune(wordPunctuation, c) }

// isWord reports whether [eachMention] finds the name whole.
func isWord(name string) bool {
	return name == strings.Trim(name, wordPunctuation) && !strings.ContainsFunc(name, func(c rune) bool { return !inWord(c) })
}

// mapRuns passes each longest run of such characters through change.
func mapRuns(text string, inRun func(rune) bool, change func(string) string) string {
	return mapRunsAt(text, inRun, func(start, end int) string { return change(text[start:end]) })
}

func mapRunsAt(text string, inRun func(rune) bool, change func(start, end int) string) string {
	var b strings.Builder
	for done := 0; ; {
		between := strings.IndexFunc(text[done:], inRun)
		if between < 0 {
			return b.String() + text[done:]
		}
		start, end := done+between, len(text)
		if length := strings.IndexFunc(text[start:], func(c rune) bool { return !inRun(c) }); length >= 0 {
			end = start + length
		}
		b.WriteString(text[done:start])
		b.WriteString(change(start, end))
		done = end
	}
}
