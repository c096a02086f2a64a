package evidence_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

// tarOf takes names and contents in turn. A write to memory cannot fail.
func tarOf(files ...string) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		_ = w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		_, _ = io.WriteString(w, file[1])
	}
	_ = w.Close()
	return packed.String()
}

func zipOf(files ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for file := range slices.Chunk(files, 2) {
		member, _ := w.Create(file[0])
		_, _ = io.WriteString(member, file[1])
	}
	_ = w.Close()
	return packed.String()
}

func TestAnArchiveReadsLikeItsFiles(t *testing.T) {
	log := chosen(0, "empty") + removal(1, 90)
	want := newAudit().of(t, log, shutdown(9)).stories()
	files := []string{"./b/", "", "./b/karpenter.log", log, "../kubelet.log.gz", zipped(shutdown(9)), "b/notes", "Dear diary\n",
		"__MACOSX/._b", "\x00\x05\x16\x07\x00\x02\x00\x00Mac"}
	for name, content := range map[string]string{
		"tar": tarOf(files...), "tar.gz": zipped(tarOf(files...)), "zip": zipOf(files...),
		"a tar.gz in a zip": zipOf("in.tgz", zipped(tarOf(files...))), "a zip in a tar": tarOf("in.zip", zipOf(files...)),
	} {
		t.Run(name, func(t *testing.T) {
			a := newAudit().of(t, content)
			assert.Equal(t, want, a.stories())
			assert.Regexp(t, `^file0/(in\.\w+/)?b/karpenter.log$`, a.obituaries[0].Facts.First(lifecycle.Chosen).Source.File)
			assert.Regexp(t, `^file0/(in\.\w+/)?kubelet.log.gz$`, a.obituaries[0].Facts.First(lifecycle.Shutdown).Source.File)
			assert.Equal(t, []evidence.Skipped{{File: "file0", Reason: "the archive has 2 files with nothing usable", Count: 2}}, a.skipped)

			piped := newAudit()
			_, err := piped.Read("file0", struct{ io.Reader }{strings.NewReader(content)})
			require.NoError(t, err)
			assert.Equal(t, want, piped.judge().stories())
		})
	}
}

func TestWhatAnArchiveLosesIsSaid(t *testing.T) {
	log, noise := chosen(0, "empty"), strings.Repeat("Dear diary\n", 1000)
	whole, locked := tarOf("log", log, "noise", noise), []byte(zipOf("log", log, "secret", log))
	locked[bytes.LastIndex(locked, []byte("PK\x01\x02"))+8] |= 1
	for want, content := range map[string]string{
		"tar archive that is cut off":    whole[:len(whole)/2],
		"what follows the end":           whole + whole,
		"encrypted":                      string(locked),
		"an archive inside 3 others":     tarOf("log", log, "a", tarOf("b", tarOf("c", whole))),
		"zip file that is cut off":       tarOf("log", log, "a.zip", zipOf("log", log)[:60]),
		"JSON that is cut off or broken": tarOf("log", log, "events.json", `{"items":[{"kind":`),
	} {
		a := newAudit().of(t, content)
		assert.Equal(t, []string{"n empty in-progress"}, a.verdicts(), want)
		isSaid := func(s evidence.Skipped) bool { return s.Lost && strings.Contains(s.Reason, want) }
		assert.True(t, slices.ContainsFunc(a.skipped, isSaid), "%s: %v", want, a.skipped)
	}

	_, err := newAudit().Read("a.zip", strings.NewReader(zipOf("notes", noise)))
	require.ErrorIs(t, err, evidence.ErrNothingUsable)
	assert.ErrorContains(t, err, "1 file with nothing usable")
}

func TestTheFilesOfAnArchiveShareItsLimits(t *testing.T) {
	blank := strings.Repeat(strings.Repeat(" ", 99_999)+"\n", 200)
	var files []string
	for i := range 10 {
		files = append(files, fmt.Sprint(i), blank)
	}
	_, err := newAudit().Read("file", strings.NewReader(zipOf(files...)))
	require.ErrorContains(t, err, "more than 500 times its size")

	_, err = newAudit().Read("file", strings.NewReader(zipOf(slices.Repeat([]string{"a/", ""}, 100_001)...)))
	require.ErrorContains(t, err, "more than 100000 files")
}
