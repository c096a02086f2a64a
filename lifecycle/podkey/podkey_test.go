package podkey_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle/podkey"
)

const uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"

func FuzzJoinUndoesSplit(f *testing.F) {
	for _, name := range []string{"", "db-0", "12345678", "checkout-7d5bc796c-xr9jz", "a\x00"} {
		for _, uid := range []string{
			"", "uid-1", uuid, "0F8FAD5B-D9CB-469F-A165-70867728950E", "0f8fad5b_d9cb-469f-a165-70867728950e",
			"0f8fad5b-d9cb-469f-a165-70867728950x", "00000000-0000-0000-0000-000000000000",
		} {
			f.Add(name, uid)
		}
	}
	f.Fuzz(func(t *testing.T, name, uid string) {
		stem, tail := podkey.Split(name, uid)
		joinedName, joinedUID := stem.Join(tail)
		assert.Equal(t, name, joinedName)
		assert.Equal(t, uid, joinedUID)
	})
}

func TestSiblingsShareTheirStem(t *testing.T) {
	stem, tail := podkey.Split("checkout-7d5bc796c-xr9jz", uuid)
	otherStem, otherTail := podkey.Split("checkout-7d5bc796c-2zfxq", "7c9e6679-7425-40de-944b-e07fc1f90ae7")
	assert.Equal(t, stem, otherStem)
	assert.NotZero(t, tail.CompareNames(otherTail))
}
