package frame

import (
	"bytes"
)

// longestMark is the length of the longest thing that tidy replaces.
const longestMark = 32

// lookalikes is what editors, chat and web pages make of plain text.
var lookalikes = [][2]string{{"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}}

// tidy removes colour codes and lookalikes in place, and makes a lone carriage return a newline.
// It leaves alone a mark that the end of the text cuts short.
func tidy(text []byte) []byte {
	text = withoutNULs(text)
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '\r')
		i += next
		if next < 0 || i+1 == len(text) {
			break
		}
		if text[i+1] != '\n' && text[i+1] != '\r' {
			text[i] = '\n'
		}
	}
	if !hasMarks(text) {
		return text
	}
	kept := text[:0]
	for i := 0; i < len(text); {
		n, with := markAt(text, i)
		kept = append(kept, with...)
		if n == 0 {
			kept, n = append(kept, text[i]), 1
		}
		i += n
	}
	return kept
}

// withoutNULs removes NULs. A long run is what a crash left of the next lines, so a line that it interrupts ends there.
func withoutNULs(text []byte) []byte {
	const longRun = 16
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	kept, run := text[:0], 0
	for _, b := range text {
		if b != 0 {
			kept, run = append(kept, b), 0
			continue
		}
		run++
		if run == longRun && len(kept) > 0 && kept[len(kept)-1] != '\n' {
			kept = append(kept, '\n')
		}
	}
	return kept
}

func hasMarks(text []byte) bool {
	for _, first := range []byte{0x1b, 0xc2, 0xe2, 0xef} {
		if bytes.IndexByte(text, first) >= 0 {
			return true
		}
	}
	return false
}

func markAt(text []byte, i int) (length int, with string) {
	if text[i] < 0xc2 && text[i] != 0x1b {
		return 0, ""
	}
	rest := text[i:min(len(text), i+longestMark)]
	if code, ok := bytes.CutPrefix(rest, []byte("\x1b[")); ok {
		if end := bytes.TrimLeft(code, "0123456789;?"); len(end) > 0 && end[0] >= 'A' {
			return len(rest) - len(end) + 1, ""
		}
	}
	for _, pair := range lookalikes {
		if bytes.HasPrefix(rest, []byte(pair[0])) {
			return len(pair[0]), pair[1]
		}
	}
	return 0, ""
}
