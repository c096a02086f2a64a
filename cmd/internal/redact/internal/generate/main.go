// Generate lists the words in the sentences that obituaries and warnings are made of.
package main

//go:generate go run . ../../../../.. ../../vocabulary.txt

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var sources = []string{
	"rules/*.go", "rules/surge/*.go",
	"lifecycle/*.go", "lifecycle/tracker/*.go", "lifecycle/evidence/*.go", "lifecycle/evidence/internal/*/*.go",
	"lifecycle/kube/*.go", "internal/phrase/*.go", "enforcer/record/*.go",
	"enforcer/internal/action/*.go", "enforcer/internal/clusterstate/*.go", "enforcer/internal/write/*.go", "cmd/internal/filter/*.go",
	"cmd/internal/cli/input.go", "cmd/internal/cli/folder.go", "cmd/internal/cli/fail_on.go", "lifecycle/internal/*/*.go",
	"cmd/internal/cli/logged_sketch.go", "cmd/internal/check/*.go",
}

var (
	verb = regexp.MustCompile(`%[^a-zA-Z]*[a-zA-Z]`)
	// An API object's name has no capital, so no other word can be mistaken for one.
	lowerCase = regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	word      = regexp.MustCompile(`\w+([-.]\w+)*`)
	// A name could stand where these match around a word. Such a word is also listed with the one before it: "node went".
	// A full stop marks one that ends a phrase.
	leadsToName = regexp.MustCompile(
		`(?i)\b(cluster|pool|node|name|nodeclaim|namespace|poddisruptionbudget|volume|volumeattachment|finalizer)s? $`)
	leadsToItem = regexp.MustCompile(`([^ (]*[:,]|\band) $`)
	endsItem    = regexp.MustCompile(`^($|[.,;:)]| \(| and )`)
)

func main() {
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func write(root, target string) error {
	words := map[string]bool{}
	for _, pattern := range sources {
		files, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(files) == 0 {
			return fmt.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			if strings.HasSuffix(file, "_test.go") {
				continue
			}
			if err := collect(file, words); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(target, []byte(strings.Join(slices.Sorted(maps.Keys(words)), "\n")+"\n"), 0o600)
}

// collect leaves out strings in backquotes, which are patterns and field tags.
func collect(file string, words map[string]bool) error {
	tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	ast.Inspect(tree, func(n ast.Node) bool {
		if literal, ok := n.(*ast.BasicLit); ok && strings.HasPrefix(literal.Value, `"`) {
			text, _ := strconv.Unquote(literal.Value) // the parser has checked it
			addWords(verb.ReplaceAllString(text, "%"), words)
		}
		_, isImport := n.(*ast.ImportSpec)
		return !isImport
	})
	return nil
}

func addWords(text string, words map[string]bool) {
	for _, at := range word.FindAllStringIndex(text, -1) {
		before, w, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		if lowerCase.MatchString(w) {
			words[w] = true
		}
		previous := leadsToName.FindString(before)
		switch {
		case before == "" && strings.HasPrefix(after, " was "):
			previous = "^ "
		case previous == "" && endsItem.MatchString(after):
			previous = leadsToItem.FindString(before)
		}
		if endsItem.MatchString(after) {
			w += "."
		}
		if previous != "" && w == strings.ToLower(w) {
			words[strings.ToLower(previous)+w] = true
		}
	}
}
