package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

//go:embed html
var htmlFiles embed.FS

// scripts share one scope, and the last starts the page.
var scripts = []string{
	"parts", "patch", "data", "address", "search", "timeline", "obituary", "markdown", "totals", "workloads", "now", "cards", "live", "main",
}

// perBlock is how many obituaries share one block of data. The page parses a block of details only when it opens one of them.
const perBlock = 100

// HTML writes one page that needs no other file. Whatever comes from the evidence is in blocks
// of JSON, which the script only ever shows as text, and the page's policy lets nothing else run or load.
func HTML(w io.Writer, r Report) error {
	before, after := pageAround("'none'")
	out := bufio.NewWriter(w) // a failed write sticks, and Flush reports it
	_, _ = out.WriteString(before)
	if err := writeBlock(out, "summary", r.Summary()); err != nil {
		return err
	}
	err := writeCards(out, r.Obituaries, r.CardOf, r.DetailsOf)
	if r.Team != nil {
		err = writeCards(out, r.Team.Records, TeamCard, TeamDetails)
	}
	if err != nil {
		return err
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

// LivePage is the same page with no data, which it asks its own server for.
func LivePage() string {
	before, after := pageAround("'self'")
	return before + after
}

func pageAround(mayConnectTo string) (before, after string) {
	var script string
	for _, name := range scripts {
		script += htmlFile(name + ".js")
	}
	style := htmlFile("style.css")
	const fixed = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
	policy := fmt.Sprintf(fixed+"connect-src %s; style-src %s; script-src %s", mayConnectTo, sourceHash(style), sourceHash(script))
	page := strings.NewReplacer(
		"{{policy}}", policy,
		"{{style}}", "<style>"+style+"</style>",
		"{{script}}", "<script>"+script+"</script>",
	).Replace(htmlFile("page.html"))
	before, after, _ = strings.Cut(page, "{{data}}")
	return before, after
}

func htmlFile(name string) string {
	text, _ := htmlFiles.ReadFile("html/" + name) // the browser tests would miss it
	return string(text)
}

func writeCards[T any](out *bufio.Writer, all []T, cardOf func(*T) Card, detailsOf func(*T) Details) error {
	for block := range slices.Chunk(all, perBlock) {
		cards, details := make([]Card, len(block)), make([]Details, len(block))
		for i := range block {
			cards[i], details[i] = cardOf(&block[i]), detailsOf(&block[i])
		}
		if err := writeBlock(out, "cards", cards); err != nil {
			return err
		}
		if err := writeBlock(out, "details", details); err != nil {
			return err
		}
	}
	return nil
}

// writeBlock relies on the encoder, which escapes <, > and &.
func writeBlock[T any](out *bufio.Writer, class string, data T) error {
	_, _ = out.WriteString(`<script type="application/json" class="` + class + `">`)
	err := json.NewEncoder(out).Encode(data)
	_, _ = out.WriteString("</script>\n")
	return err
}

// sourceHash hashes text as the browser reads it, which a checkout on Windows may have given CRLF.
func sourceHash(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
