package ui

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
)

func TestOnlyThePrintedAddressIsServed(t *testing.T) {
	h := Handler{Board: NewBoard(), Port: 4711, Token: "right"}
	answer := func(method, url, origin, body string) int {
		request, response := httptest.NewRequest(method, url, strings.NewReader(body)), httptest.NewRecorder()
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		h.ServeHTTP(response, request)
		return response.Code
	}
	const own = "http://127.0.0.1:4711"
	assert.Equal(t, http.StatusOK, answer("GET", h.URL(), "", ""))
	for _, route := range [][2]string{{"GET", "/"}, {"GET", "/changes"}, {"POST", "/details"}, {"POST", "/report"}} {
		ask := func(host, token, origin string) int {
			return answer(route[0], host+route[1]+"?token="+token, origin, "{}")
		}
		assert.Equal(t, http.StatusOK, ask(own, "right", own), route)
		assert.Equal(t, http.StatusOK, ask("http://localhost:4711", "right", ""), route)
		for name, status := range map[string]int{
			"no token":          ask(own, "", ""),
			"a wrong token":     ask(own, "righ", ""),
			"another host":      ask("http://rebound.example:4711", "right", ""),
			"another port":      ask("http://127.0.0.1:80", "right", ""),
			"another site":      ask(own, "right", "https://example.com"),
			"another local one": ask(own, "right", "http://127.0.0.1:8080"),
			"a local file":      ask(own, "right", "null"),
		} {
			assert.Equal(t, http.StatusForbidden, status, "%s, %s", route, name)
		}
	}
	assert.Equal(t, http.StatusNotFound, answer("DELETE", h.URL(), "", ""))
	tooLong := `{"traces": ["` + strings.Repeat("a", longestRequest) + `"]}`
	assert.Equal(t, http.StatusBadRequest, answer("POST", own+"/details?token=right", "", tooLong))
}

func TestAPageGetsOnlyWhatItLacks(t *testing.T) {
	card := func(trace, status string) *entry {
		return new(newEntry(report.Card{Trace: trace, Status: status}, nil, nil))
	}
	b := NewBoard()
	b.apply(update{entries: map[string]*entry{"a": card("a", "open"), "b": card("b", "open")}})
	b.apply(update{entries: map[string]*entry{"a": card("a", "open"), "b": card("b", "closed")}})
	assert.Len(t, b.changesSince(0).Cards, 2)
	assert.Len(t, b.changesSince(1).Cards, 1)
	assert.Nil(t, b.changesSince(0).All)

	b.apply(update{entries: map[string]*entry{"a": nil, "never shown": nil}})
	assert.Equal(t, []string{"b"}, b.changesSince(2).All)
	assert.Empty(t, b.changesSince(2).Cards)
	assert.Nil(t, b.changesSince(3).All)
	b.apply(update{entries: map[string]*entry{"b": nil}})
	assert.Equal(t, []string{}, b.changesSince(3).All)
}
