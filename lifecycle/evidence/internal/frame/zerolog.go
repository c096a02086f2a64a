package frame

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// zerolog's console writes a time, a level, the message, and then keys whose values can be JSON, which logfmt has no place for.

var (
	zerologLevels = map[string]bool{"DBG": true, "INF": true, "WRN": true, "ERR": true, "FTL": true, "???": true}
	zerologKey    = regexp.MustCompile(`^ +([\w.-]+)=`)
	zerologFields = regexp.MustCompile(` +[\w.-]+=`)
)

// zerologStart finds the level, which follows the time.
func zerologStart(head []byte) int {
	const farthest = 256
	head = head[:min(len(head), farthest)]
	for i := 2; i+len("INF ") <= len(head); i++ {
		if head[i-1] == ' ' && head[i+3] == ' ' && head[i] < 'a' && head[i] >= '?' && zerologLevels[string(head[i:i+3])] {
			return i
		}
	}
	return -1
}

func splitZerolog(text []byte) (pairs [][]byte) {
	text = text[min(len(text), len("INF")):]
	end := len(text)
	if first := zerologFields.FindIndex(text); first != nil {
		end = first[0]
	}
	pairs = append(pairs, pairOf("message", quoted(string(bytes.TrimSpace(text[:end])))))
	for text = text[end:]; len(pairs) < loosejson.MaxValues; {
		key := zerologKey.FindSubmatch(text)
		if key == nil {
			break
		}
		var value []byte
		value, text = cutZerologValue(text[len(key[0]):])
		pairs = append(pairs, pairOf(string(key[1]), value))
	}
	return pairs
}

// cutZerologValue returns the value as JSON. One that is broken ends the line.
func cutZerologValue(text []byte) (value, rest []byte) {
	if len(text) == 0 || bytes.IndexByte([]byte(`"{[`), text[0]) < 0 {
		word, _, _ := bytes.Cut(text, []byte(" "))
		return quoted(string(word)), text[len(word):]
	}
	c := loosejson.At(text)
	raw := c.Raw()
	if raw == nil {
		return []byte("null"), nil
	}
	if plain, err := strconv.Unquote(string(raw)); err == nil {
		return quoted(plain), text[len(raw):]
	}
	return raw, text[len(raw):]
}
