package ui

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
)

// longestRequest has room for the trace IDs of 100,000 cards.
const longestRequest = 4 << 20

// Handler serves a board to the one person who has its address.
type Handler struct {
	Board *Board
	// Port is the one that it listens on, at 127.0.0.1.
	Port  int
	Token string
	// Redact replaces the names in a report that is to be saved.
	Redact func(report.Report) report.Report
}

// URL is the page's address, with the token.
func (h Handler) URL() string {
	return "http://127.0.0.1:" + strconv.Itoa(h.Port) + "/?token=" + h.Token
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Frame-Options", "DENY")
	if refusal := h.refusalOf(r); refusal != "" {
		http.Error(w, refusal, http.StatusForbidden)
		return
	}
	switch r.Method + " " + r.URL.Path {
	case "GET /":
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, report.LivePage())
	case "GET /changes":
		since, _ := strconv.Atoi(r.URL.Query().Get("since")) // without it, everything
		writeJSON(w, h.Board.changesSince(since))
	case "POST /details":
		if asked, ok := readRequest(w, r); ok {
			writeJSON(w, h.Board.details(asked.Traces))
		}
	case "POST /report":
		if asked, ok := readRequest(w, r); ok {
			h.save(w, asked)
		}
	default:
		http.NotFound(w, r)
	}
}

// refusalOf keeps out other users of the machine, and other sites: one can send a request here, or point its own name at this address.
func (h Handler) refusalOf(r *http.Request) string {
	port, origin := ":"+strconv.Itoa(h.Port), r.Header.Get("Origin")
	switch {
	case r.Host != "127.0.0.1"+port && r.Host != "localhost"+port:
		return "This page is only served as 127.0.0.1" + port + " and localhost" + port + "."
	case origin != "" && origin != "http://"+r.Host:
		return "Requests from other sites are refused."
	case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(h.Token)) == 0:
		return "The token is missing or wrong. Open the address that `nodeobit ui` printed."
	}
	return ""
}

type request struct {
	Traces []string `json:"traces"`
	Redact bool     `json:"redact"`
}

func readRequest(w http.ResponseWriter, r *http.Request) (asked request, ok bool) {
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestRequest)).Decode(&asked)
	if err != nil {
		http.Error(w, "The request cannot be read: "+err.Error(), http.StatusBadRequest)
	}
	return asked, err == nil
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // the page asks again
}

func (h Handler) save(w http.ResponseWriter, asked request) {
	r := h.Board.report(asked.Traces)
	if asked.Redact {
		r = h.Redact(r)
	}
	var page bytes.Buffer // half a report must not pass for a whole one
	if err := report.HTML(&page, r); err != nil {
		http.Error(w, "The report cannot be written: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(page.Len()))
	_, _ = page.WriteTo(w)
}
