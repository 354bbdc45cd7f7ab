package parquet

import "github.com/rddbatch/rddbatch/internal/column"

// A translation remembers where the texts of a reader's dictionary went in a writer's,
// so that each is hashed once.
type translation struct {
	from    uint64  // a [column.Vector]'s Dictionary
	indexes []int32 // by where a text starts; -1 until it is met
}

// follow reports whether it has taken up v's dictionary, of which n texts have come. It
// declines one that would be dear to set up for so few, or larger than room.
func (t *translation) follow(v *column.Vector, n, room int) bool {
	const mostBytesPerText = 512
	if v.Dictionary != t.from && v.Dictionary != 0 && len(v.Data) <= min(room, mostBytesPerText*n) {
		t.from, t.indexes = v.Dictionary, extend(t.indexes[:0], len(v.Data)/column.DictionaryStep+1)
		fill(t.indexes, -1)
	}
	return v.Dictionary == t.from && t.from != 0
}

// index does what [dictionary.indexRanges] does.
func (t *translation) index(d *dictionary, indexes []int32, data []byte, ranges [][2]uint32) {
	d.spreadOut()
	known, indexes := t.indexes, indexes[:len(ranges)]
	for i, r := range ranges {
		index := &known[r[0]/column.DictionaryStep]
		if *index < 0 {
			*index = d.indexText(data[r[0]:r[1]])
		}
		indexes[i] = *index
	}
}
