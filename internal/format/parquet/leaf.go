package parquet

import (
	"math"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/simd"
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

	// Of the current batch.
	entries    int
	reps, defs []int32        // defs is empty if no entry is null and the leaf is in no list
	values     *column.Vector // those that are not null
	picks      []int32        // the indexes of more of them, which are yet to be looked up
	absent     []bool
	somePicks  []int32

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
func newLeafReader(n *node, t *column.Type, account *memory.Account) *leafReader {
	l := &leafReader{pageReader: pageReader{node: n, dictionary: column.NewVector(t)}, values: column.NewVector(t)}
	for _, buffer := range l.buffers() {
		buffer.Account = account
	}
	return l
}

// start moves to another chunk, wherever a filter has left the last one.
func (l *leafReader) start(chunk *chunk, stream *chunkStream) {
	l.pageReader.start(chunk, stream)
	l.upcoming = nil
}

// skipRows passes over rows, of which it reads no more than step at once.
func (l *leafReader) skipRows(rows, step int64) (err error) {
	if l.depth == 0 && rows > 0 && int64(l.left) <= rows {
		rows, l.left, l.plainAt = rows-int64(l.left), 0, 0
		err = l.nextPage(&rows)
	}
	for ; rows > 0 && err == nil; rows -= step {
		err = l.readRows(int(min(rows, step)))
	}
	return err
}

// readRows starts a batch. Its values must then be completed or looked up.
func (l *leafReader) readRows(rows int) error {
	l.entries, l.reps, l.defs, l.picks, l.textIn = 0, l.reps[:0], l.defs[:0], l.picks[:0], nowhere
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
	return nil
}

// hasOnlyIndexes reports whether every entry of the batch stands for a value of the
// dictionary, as it is there.
func (l *leafReader) hasOnlyIndexes() bool {
	t := l.values.Type
	return len(l.picks) == l.entries && t.Form != column.UUID && t.Kind != column.Null
}

// lookUpRows sets the values to those of some rising rows of a batch that has only indexes.
func (l *leafReader) lookUpRows(rows []uint32) error {
	l.values.Resize(len(rows))
	if l.values.Type.InData() {
		l.values.Data, l.values.Dictionary = l.dictionary.Data, l.dictionary.Dictionary
	}
	return l.lookUp(0, l.picksAt(rows))
}

// picksAt returns the picks of some rising rows. They are valid until the next call.
func (l *leafReader) picksAt(rows []uint32) []int32 {
	if len(rows) == len(l.picks) {
		return l.picks
	}
	l.somePicks = extend(l.somePicks[:0], len(rows))
	simd.Pick(l.somePicks, l.picks, rows)
	return l.somePicks
}

func (l *leafReader) completeValues() error {
	if err := l.appendPicked(); err != nil {
		return err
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
	return l.nextPage(new(int64))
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
	// No more rows than are wanted can start in as many entries.
	n := 0
	for *rows > 0 && n < len(l.upcoming) {
		some := l.upcoming[n:min(n+*rows, len(l.upcoming))]
		n, *rows = n+len(some), *rows-simd.Count(simd.View[uint32](some), 0)
	}
	for n < len(l.upcoming) && l.upcoming[n] != 0 {
		n++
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
			l.absent = extend(l.absent[:0], n)
			present -= simd.Below(l.absent, l.defs[l.entries:], l.defined)
		}
	}
	l.entries, l.left = l.entries+n, l.left-n
	if present == 0 {
		return nil
	}
	return l.readValues(present)
}

func (l *leafReader) readValues(n int) error {
	if l.indexed {
		l.picks = extend(l.picks, n)
		return l.indexes.read(l.picks[len(l.picks)-n:])
	}
	if err := l.appendPicked(); err != nil {
		return err
	}
	return l.appendValues(n, inPage, l.plain, func(from int) (err error) {
		l.plainAt, err = l.decodePlain(l.values, from, from+n, l.plain, l.plainAt)
		return err
	})
}

func (l *leafReader) appendPicked() error {
	if len(l.picks) == 0 {
		return nil
	}
	err := l.appendValues(len(l.picks), inDictionary, l.dictionary.Data, func(from int) error { return l.lookUp(from, l.picks) })
	l.picks = l.picks[:0]
	return err
}

// appendValues has n more values set, whose text is in the given place.
func (l *leafReader) appendValues(n int, place textPlace, text []byte, set func(from int) error) error {
	v, from := l.values, l.values.Len
	if l.textIn != nowhere && l.textIn != inOwn && l.textIn != place {
		l.keepText(0)
	}
	grow(v, n)
	if err := set(from); err != nil || !v.Type.InData() {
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

var errIndex = typed.Corruptf("an index is outside its dictionary")

// lookUp sets the values from one on to what some picks stand for.
func (l *leafReader) lookUp(from int, picks []int32) error {
	ok := true
	switch v, d := l.values, l.dictionary; {
	case v.Type.InInts():
		ok = simd.Gather(v.Ints[from:], d.Ints, picks) && (!v.Type.HasHigh() || simd.Gather(v.High[from:], d.High, picks))
	case v.Type.Kind == column.Float:
		ok = simd.Gather(v.Floats[from:], d.Floats, picks)
	case v.Type.InData():
		ok = simd.Gather(simd.Pairs(v.Bounds)[from:], simd.Pairs(d.Bounds), picks)
	}
	if !ok {
		return errIndex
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
