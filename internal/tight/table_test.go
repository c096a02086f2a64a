package tight_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/internal/tight"
)

func TestATableHasEachValueOnceForAsLongAsItIsUsed(t *testing.T) {
	var table tight.Table[int]
	var refs [20]tight.Ref[int]
	values := map[int]int{} // by user
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		if user := random.IntN(len(refs)); random.IntN(3) == 0 {
			table.Drop(refs[user])
			refs[user] = 0
			delete(values, user)
		} else {
			values[user] = random.IntN(10)
			refs[user] = table.Replace(refs[user], values[user])
		}
		distinct := map[int]bool{}
		for user, value := range values {
			require.Equal(t, value, *table.At(refs[user]))
			distinct[value] = true
		}
		require.Equal(t, len(distinct), table.Len())
	}
	for _, ref := range refs {
		table.Drop(ref)
	}
	assert.Zero(t, table.Len())
}
