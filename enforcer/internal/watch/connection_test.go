package watch

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// chatty always has one more byte to read.
type chatty struct{ net.Conn }

func (chatty) Read([]byte) (int, error)    { return 1, nil }
func (chatty) Write(p []byte) (int, error) { return len(p), nil }

func TestOnlyALongAnswerIsReadWithPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, buffer := &pacedConn{Conn: chatty{}, pause: time.Second}, make([]byte, readSize)
		timeOf := func(reads int) time.Duration {
			began := time.Now()
			for range reads {
				_, err := conn.Read(buffer)
				require.NoError(t, err)
			}
			return time.Since(began)
		}
		assert.Zero(t, timeOf(promptReads+1))
		assert.Equal(t, 3*time.Second, timeOf(3))
		_, err := conn.Write([]byte("the next request"))
		require.NoError(t, err)
		assert.Equal(t, time.Second, timeOf(promptReads), "only the pause that had begun")
	})
}

// flooded has as much to read as waiting says, and takes 10 ms over each read.
type flooded struct {
	net.Conn
	waiting int
}

func (f *flooded) Read(p []byte) (int, error) {
	time.Sleep(10 * time.Millisecond)
	return min(len(p), f.waiting), nil
}

func TestOnlyALastingBacklogIsAnOverload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Watcher
		socket, buffer := &flooded{}, make([]byte, readSize)
		conn := &pacedConn{Conn: socket, overload: &w.overload}
		read := func(waiting int, d time.Duration) {
			socket.waiting = waiting
			for end := time.Now().Add(d); time.Now().Before(end); {
				_, err := conn.Read(buffer)
				require.NoError(t, err)
			}
		}
		for range 20 {
			read(readSize, 200*time.Millisecond)
			read(readSize-1, 10*time.Millisecond)
			require.False(t, w.IsOverloaded(), "it catches up with each burst")
		}
		read(readSize, 300*time.Millisecond)
		assert.True(t, w.IsOverloaded())
		time.Sleep(recovery)
		assert.False(t, w.IsOverloaded(), "also if nothing more arrives")
	})
}
