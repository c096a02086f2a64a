package recording_test

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
)

// Decode passes over the bulk of each object. This fails when the model begins to read a part of that.
// Translate uses its objects again. This also fails when one keeps a part of the one before, or an observation a part of one.
func TestDecodeSkipsNothingThatTheModelReads(t *testing.T) {
	translator := kube.Translator{Disruptors: disruptor.BuiltIn()}
	paths, err := filepath.Glob("../../test/testdata/cases/watch-*/watch.jsonl.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		unzipped, err := gzip.NewReader(file)
		require.NoError(t, err)
		var wanted, translated []lifecycle.Observation
		for lines := bufio.NewScanner(unzipped); lines.Scan(); {
			if strings.Contains(lines.Text(), `"type":"ERROR"`) {
				continue
			}
			fast, err := recording.Decode(lines.Bytes())
			require.NoError(t, err)
			whole := fast
			whole.Object = kube.New(kube.KindOf(fast.Object).Kind)
			require.NoError(t, json.Unmarshal(lines.Bytes(), &struct{ Object kube.Object }{whole.Object}))

			want, wantErr := translator.Translate(whole)
			got, gotErr := translator.Translate(fast)
			require.Equal(t, wantErr, gotErr)
			require.Equal(t, want, got)

			got, gotErr = recording.Translate(lines.Bytes(), translator)
			require.Equal(t, wantErr, gotErr)
			wanted, translated = append(wanted, want), append(translated, got)
		}
		for i := range wanted {
			require.Equal(t, wanted[i], translated[i], "%s:%d", path, i+1)
		}
		require.NoError(t, file.Close())
	}
}
