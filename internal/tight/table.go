package tight

import "hash/maphash"

// Table lets equal values share their memory, as package unique does. But it takes less room for each, and names them by
// numbers, which the garbage collector need not follow. For that, each [Table.Add] needs its [Table.Drop].
// The zero Table is ready.
type Table[T comparable] struct {
	entries []*entry[T]
	// byHash finds a value. Of two with one hash it has only the later, so the other is no longer shared.
	byHash map[uint64]Ref[T]
	free   []Ref[T]
}

// Ref names a value in a [Table]. The zero Ref names none.
type Ref[T any] uint32

type entry[T any] struct {
	value T
	users int
}

var seed = maphash.MakeSeed()

// Add returns the value's number.
func (t *Table[T]) Add(value T) Ref[T] {
	hash := maphash.Comparable(seed, value)
	ref := t.byHash[hash]
	if ref == 0 || *t.At(ref) != value {
		ref = t.place(&entry[T]{value: value})
		t.byHash[hash] = ref
	}
	t.entries[ref-1].users++
	return ref
}

func (t *Table[T]) place(e *entry[T]) (ref Ref[T]) {
	if t.byHash == nil {
		t.byHash = map[uint64]Ref[T]{}
	}
	if last := len(t.free) - 1; last >= 0 {
		ref, t.free = t.free[last], t.free[:last]
		t.entries[ref-1] = e
		return ref
	}
	t.entries = append(t.entries, e)
	return Ref[T](len(t.entries))
}

// At lends the value, which must not be changed.
func (t *Table[T]) At(ref Ref[T]) *T { return &t.entries[ref-1].value }

// Drop frees the value once its last user has dropped it.
func (t *Table[T]) Drop(ref Ref[T]) {
	if ref == 0 {
		return
	}
	e := t.entries[ref-1]
	if e.users--; e.users > 0 {
		return
	}
	if hash := maphash.Comparable(seed, e.value); t.byHash[hash] == ref {
		delete(t.byHash, hash)
	}
	t.entries[ref-1], t.free = nil, append(t.free, ref)
}

// Replace drops one value and adds another. It costs little if they are equal.
func (t *Table[T]) Replace(former Ref[T], value T) Ref[T] {
	if former != 0 && *t.At(former) == value {
		return former
	}
	t.Drop(former)
	return t.Add(value)
}

// Len is how many values it has.
func (t *Table[T]) Len() int { return len(t.entries) - len(t.free) }
