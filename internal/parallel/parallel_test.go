package parallel

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func upTo(n int) (numbers []int, words []string) {
	for i := range n {
		numbers, words = append(numbers, i), append(words, strconv.Itoa(i))
	}
	return numbers, words
}

func TestMapAndRelayKeepTheOrder(t *testing.T) {
	for _, n := range []int{0, 1, 256, 10_000} {
		numbers, words := upTo(n)
		assert.True(t, slices.Equal(words, Map(numbers, strconv.Itoa)), n)

		var consumed []int
		send, finish := Relay(func(i int) { consumed = append(consumed, i) })
		for _, i := range numbers {
			send(i)
		}
		finish()
		assert.Equal(t, numbers, consumed)
	}
}

func TestWorkHasEachResultOnceItIsAwaited(t *testing.T) {
	var work Work
	for _, n := range []int{1000, 0, 1, 3} {
		_, words := upTo(n)
		results := make([]string, n)
		work.Start(n, func(i int) { results[i] = strconv.Itoa(i) })
		for i := range n {
			work.Await(i)
			require.Equal(t, words[i], results[i])
		}
	}
}

func TestWorkDoesNothingOnceItIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var work Work
		var done atomic.Int64
		work.Start(100_000, func(int) {
			time.Sleep(time.Second)
			done.Add(1)
		})
		work.Await(0)
		work.Stop()
		atStop := done.Load()
		time.Sleep(time.Hour)
		assert.Equal(t, atStop, done.Load())
		assert.Less(t, atStop, int64(100_000))
	})
}

func TestReadAheadGivesEveryByteAndThenTheError(t *testing.T) {
	for _, size := range []int{0, 1, blockSize, blockSize + 1, 3 * blocks * blockSize} {
		content := bytes.Repeat([]byte("0123456"), size/7+1)[:size]
		r := ReadAhead(io.MultiReader(iotest.HalfReader(bytes.NewReader(content)), iotest.ErrReader(io.ErrUnexpectedEOF)))
		read, err := io.ReadAll(r)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.True(t, bytes.Equal(content, read), size)
		require.NoError(t, r.Close())
	}
}

func TestReadAheadEndsWhenItIsClosedEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		r := ReadAhead(bytes.NewReader(make([]byte, 3*blocks*blockSize)))
		_, err := r.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, r.Close())
	})
}
