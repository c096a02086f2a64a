package loosejson_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

type inner struct {
	Name string `json:"name"`
}

type short inner

func (s *short) SetText(text string) { s.Name = "text " + text }

type outer struct {
	inner
	Short   short             `json:"short"`
	Child   inner             `json:"child"`
	List    []inner           `json:"list"`
	Number  *int32            `json:"number"`
	Flag    bool              `json:"flag"`
	At      time.Time         `json:"at"`
	Labels  map[string]string `json:"labels"`
	Ignored string            `json:"ignored"`
}

var decoder = loosejson.NewDecoder[outer]("outer.ignored")

func TestDecode(t *testing.T) {
	for text, want := range map[string]outer{
		`{"name":"a","name":"b\"\u00e9"}`:                      {inner: inner{`b"é`}},
		`{"name":<redacted>, **"flag":true, ... "number":"7"}`: {inner: inner{"<redacted>"}, Flag: true, Number: new(int32(7))},
		`{"number":***,"child":[1],"list":{},"at":"soon"}`:     {},
		`{"child.name":"a","ignored":"b","other":{"name":1}}`:  {Child: inner{"a"}},
		`{"list":[{"name":"a"},null,],"labels":{"a\/b":"c"}}`:  {List: []inner{{"a"}, {}}, Labels: map[string]string{"a/b": "c"}},
		`{"at":"2025-01-02T03:04:05Z","number":null}`:          {At: time.Date(2025, 1, 2, 3, 4, 5, 0, time.UTC)},
		`{"number":30.0}`:        {Number: new(int32(30))},
		`{"number":2.5}`:         {},
		`{"short":"a"}`:          {Short: short{"text a"}},
		`{"short":{"name":"a"}}`: {Short: short{"a"}},
	} {
		var got outer
		require.NoError(t, decoder.Decode([]byte(text), &got), text)
		assert.Equal(t, want, got, text)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]error{
		`{"name":"a`:      loosejson.ErrCutOff,
		`{"name":"a\`:     loosejson.ErrCutOff,
		`{"name"`:         loosejson.ErrCutOff,
		`{"list":[{}`:     loosejson.ErrCutOff,
		"{\"name\":\"a\n": loosejson.ErrBroken,
		`{"name" "a"}`:    loosejson.ErrBroken,
		`{"a":` + string(bytes.Repeat([]byte("["), loosejson.MaxDepth+1)): loosejson.ErrTooDeep,
	} {
		assert.ErrorIs(t, decoder.Decode([]byte(text), &outer{}), want, text)
	}
}

// FuzzAgreesWithEncodingJSON holds it to the standard library on valid JSON, and to ending on the rest.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"name":"a\"b\\","child":{"name":"\u00e9 and some more"},` +
		`"list":[{},[1.5e3,true]],"number":3,"labels":{"a":"b"},"at":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var got outer
		err := decoder.Decode(text, &got)
		var want map[string]json.RawMessage
		if !utf8.Valid(text) || json.Unmarshal(text, &want) != nil ||
			bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > loosejson.MaxDepth {
			return
		}
		require.NoError(t, err)
		c, members := loosejson.At(text), map[string]json.RawMessage{}
		for key := range c.Members() {
			members[string(loosejson.Text([]byte(`"`+string(key)+`"`)))] = c.Raw()
		}
		require.Len(t, members, len(want))
		for key, value := range want {
			require.Equal(t, string(value), string(members[key]))
			if str := ""; json.Unmarshal(value, &str) == nil {
				require.Equal(t, str, string(loosejson.Text(value)))
			}
		}
	})
}

// Values are passed over a word at a time, so each piece is tried at every place in a word.
func TestRawEndsWhereEncodingJSONDoes(t *testing.T) {
	pieces := []string{`"}]"`, `"\""`, `"\\"`, `"[{\\\"{"`, `{}`, `[[],{"k":[]}]`, `1`, "\n2", `"é, and a longer text"`, `""`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		elements := make([]string, 1+random.IntN(8))
		for i := range elements {
			elements[i] = strings.Repeat(" ", random.IntN(3)) + pieces[random.IntN(len(pieces))]
		}
		value := "[" + strings.Join(elements, ",") + "]"
		require.True(t, json.Valid([]byte(value)), value)
		c := loosejson.At([]byte(value + `,"]]]]]]]]"]]]]]]]]`))
		require.Equal(t, value, string(c.Raw()))
		c = loosejson.At([]byte(value[:1+random.IntN(len(value)-1)]))
		require.Nil(t, c.Raw(), value)
		require.ErrorIs(t, c.Err(), loosejson.ErrCutOff, value)
	}
}
