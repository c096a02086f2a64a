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
