package parquet

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// maxEntries bounds a leaf's entries in one batch, of which a few bytes of
// levels could claim billions.
const maxEntries = 1 << 25

// A leafReader decodes one leaf, a batch of rows at a time.
type leafReader struct {
	pageReader
	plainAt  int
	upcoming []int32 // repetition levels of the page that are decoded and not yet used
	ahead    []int32 // the memory of upcoming
	picks    []int32

	// Of the current batch.
	entries    int
	reps, defs []int32        // defs is empty if no entry is null and the leaf is in no list
	values     *column.Vector // those that are not null

	// Text stays in its page or dictionary while all of a batch's comes from one.
	textIn textPlace
	own    []byte
	uuids  []byte
}

type textPlace int

const (
	nowhere textPlace = iota
	inDictionary
	inPage
	inOwn
)

// newLeafReader decodes a leaf as t, which is its type or, for INT96, a finer one.
func newLeafReader(n *node, t *column.Type, account *memory.Account, thrift *thriftDecoder) *leafReader {
	l := &leafReader{pageReader: pageReader{node: n, thrift: thrift, dictionary: column.NewVector(t)}, values: column.NewVector(t)}
	for _, buffer := range l.buffers() {
		buffer.Account = account
	}
	return l
}

func (l *leafReader) readRows(rows int) error {
	l.entries, l.reps, l.defs, l.textIn = 0, l.reps[:0], l.defs[:0], nowhere
	l.values.Resize(0)
	l.values.Data = nil // the last batch's may have been freed
	// In a list, only the start of the next row shows that the last one has ended.
	for ended := false; rows > 0 || l.depth > 0 && !ended && (l.left > 0 || l.unseen > 0); {
		if err := l.turnPage(); err != nil {
			return err
		}
		n := min(rows, l.left)
		if l.depth == 0 {
			rows -= n
		} else {
			var err error
			if n, err = l.readRepetitions(&rows); err != nil {
				return err
			}
			ended = len(l.upcoming) > 0
		}
		if err := l.readEntries(n); err != nil {
			return err
		}
	}
	if l.values.Type.Form == column.UUID {
		l.spellUUIDs()
	} else if l.textIn == inDictionary {
		l.values.Dictionary = l.dictionary.Dictionary
	}
	return nil
}

// finish checks that the row group's rows took all of the chunk.
func (l *leafReader) finish() error {
	if l.left > 0 || l.unseen > 0 {
		return errTooMany
	}
	return nil
}

func (l *leafReader) turnPage() error {
	if l.left > 0 {
		return nil
	}
	if l.textIn == inPage {
		l.keepText(0)
	}
	l.plainAt = 0
	return l.nextPage()
}

// readRepetitions takes entries of the page while they belong to the next rows,
// counts those rows off, and returns how many entries it took.
func (l *leafReader) readRepetitions(rows *int) (int, error) {
	if len(l.upcoming) == 0 {
		l.ahead = extend(l.ahead[:0], min(l.left, column.BatchRows))
		l.upcoming = l.ahead
		if err := l.repetitions.read(l.upcoming); err != nil {
			return 0, err
		}
	}
	n := 0
	for ; n < len(l.upcoming); n++ {
		if l.upcoming[n] == 0 {
			if *rows == 0 {
				break
			}
			*rows--
		}
	}
	l.reps, l.upcoming = append(l.reps, l.upcoming[:n]...), l.upcoming[n:]
	if len(l.reps) > maxEntries || len(l.own) > maxPage {
		return 0, typed.Refusef("a few rows hold more than %d values or %d bytes", maxEntries, maxPage)
	}
	return n, nil
}

// readEntries reads the definition levels and the values of n entries of the page.
func (l *leafReader) readEntries(n int) error {
	present := n
	allPresent := l.defined == 0 || l.definitions.skipRepeats(l.defined, n)
	if !allPresent || len(l.defs) > 0 || l.depth > 0 {
		known := len(l.defs)
		if l.defs = extend(l.defs, l.entries+n-known); allPresent {
			fill(l.defs[known:], l.defined)
		} else {
			fill(l.defs[known:l.entries], l.defined)
			if err := l.definitions.read(l.defs[l.entries:]); err != nil {
				return err
			}
			present = countAtLeast(l.defs[l.entries:], l.defined)
		}
	}
	l.entries, l.left = l.entries+n, l.left-n
	if present == 0 {
		return nil
	}
	return l.readValues(present)
}

func countAtLeast(levels []int32, least int32) int {
	n := len(levels)
	for _, level := range levels {
		n += int((level - least) >> 31)
	}
	return n
}

func (l *leafReader) readValues(n int) (err error) {
	v, from := l.values, l.values.Len
	place, text := inPage, l.plain
	if l.indexed {
		place, text = inDictionary, l.dictionary.Data
	}
	if l.textIn != nowhere && l.textIn != inOwn && l.textIn != place {
		l.keepText(0)
	}
	if grow(v, n); l.indexed {
		err = l.readIndexed(from, n)
	} else {
		l.plainAt, err = l.decodePlain(v, from, from+n, l.plain, l.plainAt)
	}
	if err != nil || !v.Type.InData() {
		return err
	}
	if v.Data = text; l.textIn == inOwn {
		l.keepText(from)
	} else {
		l.textIn = place
	}
	if len(v.Data) > math.MaxInt32 {
		return typed.Refusef("a few rows hold more than %d bytes", math.MaxInt32)
	}
	return nil
}

func (l *leafReader) readIndexed(from, n int) error {
	l.picks = extend(l.picks[:0], n)
	if err := l.indexes.read(l.picks); err != nil {
		return err
	}
	ok := true
	switch v, d := l.values, l.dictionary; {
	case v.Type.InInts():
		ok = gather(v.Ints[from:], d.Ints, l.picks) && (!v.Type.HasHigh() || gather(v.High[from:], d.High, l.picks))
	case v.Type.Kind == column.Float:
		ok = gather(v.Floats[from:], d.Floats, l.picks)
	case v.Type.InData():
		ok = gather(pairs(v.Bounds)[from:], pairs(d.Bounds), l.picks)
	}
	if !ok {
		return typed.Corruptf("an index is outside its dictionary")
	}
	return nil
}

// keepText copies the text of the values from one on out of their page or
// dictionary, so that others can join them.
func (l *leafReader) keepText(from int) {
	v := l.values
	if from == 0 {
		l.own = l.own[:0]
	}
	bounds := v.Bounds[2*from:]
	start, end := slices.Min(bounds), slices.Max(bounds)
	for i := range bounds {
		bounds[i] += uint32(len(l.own)) - start
	}
	l.own = append(l.own, v.Data[start:end]...)
	v.Data, l.textIn = l.own, inOwn
}

func (l *leafReader) spellUUIDs() {
	v := l.values
	l.uuids = l.uuids[:0]
	for i := range v.Len {
		start := len(l.uuids)
		l.uuids = typed.AppendUUIDText(l.uuids, v.Bytes(i))
		v.Bounds[2*i], v.Bounds[2*i+1] = uint32(start), uint32(len(l.uuids))
	}
	v.Data = l.uuids
}
