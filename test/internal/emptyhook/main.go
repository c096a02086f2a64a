// Emptyhook is the benchmarks' baseline for a webhook's delay: it allows every request unread. It takes an address, and prints its
// certificate once it serves.
package main

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
)

func main() {
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	allow := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"response": {"allowed": true}}`)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(allow)}}
	server.StartTLS()
	if err := pem.Encode(os.Stdout, &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}); err != nil {
		log.Fatal(err)
	}
	select {}
}
