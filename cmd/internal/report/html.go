package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/rules/pattern"
)

var (
	//go:embed html/page.html
	htmlPage string
	//go:embed html/style.css
	htmlStyle string
	//go:embed html/parts.js
	partsScript string
	//go:embed html/timeline.js
	timelineScript string
	//go:embed html/obituary.js
	obituaryScript string
	//go:embed html/main.js
	mainScript string
)

// perBlock is how many disruptions share one block of data. A browser limits the length of a string.
const perBlock = 500

// writeHTML writes one page that needs no other file. Whatever comes from the evidence is in blocks
// of JSON, which the script only ever shows as text, and the page's policy lets nothing else run or load.
func writeHTML(w io.Writer, r Report) error {
	script := partsScript + timelineScript + obituaryScript + mainScript
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s",
		sourceHash(htmlStyle), sourceHash(script))
	page := strings.NewReplacer(
		"{{policy}}", policy,
		"{{style}}", "<style>"+htmlStyle+"</style>",
		"{{script}}", "<script>"+script+"</script>",
	).Replace(htmlPage)
	before, after, _ := strings.Cut(page, "{{data}}")

	out := bufio.NewWriter(w) // a failed write sticks, and Flush reports it
	_, _ = out.WriteString(before)
	if err := writeBlock(out, "summary", summaryViewOf(r, pattern.Find(r.Obituaries, r.Namespaces...))); err != nil {
		return err
	}
	for block := range slices.Chunk(r.Obituaries, perBlock) {
		views := make([]obituaryView, len(block))
		for i := range block {
			views[i] = obituaryViewOf(&block[i], r.lastSeen(&block[i]))
		}
		if err := writeBlock(out, "disruptions", views); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

// writeBlock relies on the encoder, which escapes <, > and &.
func writeBlock(out *bufio.Writer, class string, data any) error {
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
