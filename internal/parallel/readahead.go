package parallel

import "io"

const (
	blockSize = 256 << 10
	blocks    = 8
)

type block struct {
	data []byte
	err  error
}

type readAhead struct {
	full  chan block
	empty chan []byte
	// current is what is left of the block in buffer.
	current block
	buffer  []byte
}

// ReadAhead has another goroutine read the source, and so also unpack it. Close does not wait for a read
// that is under way, since a pipe may never answer.
func ReadAhead(source io.Reader) io.ReadCloser {
	r := &readAhead{full: make(chan block, blocks), empty: make(chan []byte, blocks)}
	for range blocks - 1 {
		r.empty <- nil
	}
	go func() {
		for buffer := range r.empty {
			if buffer == nil {
				buffer = make([]byte, blockSize)
			}
			var n int
			var err error
			for n < blockSize && err == nil { // io.ReadFull would not tell a source that is cut off from one that ends
				var more int
				more, err = source.Read(buffer[n:blockSize])
				n += more
			}
			if r.full <- (block{buffer[:n], err}); err != nil {
				return
			}
		}
	}()
	return r
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.current.data) == 0 {
		if r.current.err != nil {
			return 0, r.current.err
		}
		r.empty <- r.buffer
		r.current = <-r.full
		r.buffer = r.current.data
	}
	n := copy(p, r.current.data)
	r.current.data = r.current.data[n:]
	return n, nil
}

func (r *readAhead) Close() error {
	close(r.empty)
	return nil
}
