package aggregate

import (
	"bytes"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// choosing returns the function that gives some columns of the row that comes
// first by an order or, for the call last, that comes last.
func choosing(schema column.Schema, call Call, wanted []int, order []rowcode.Order) function {
	layout := rowcode.Layout{Order: order, Ranked: true}
	f := function{words: blobWords + 1, blob: true}
	var places []int
	for _, c := range wanted {
		place := slices.Index(layout.Columns(), c)
		if place < 0 || !rowcode.KeepsExactly(schema[c].Type) {
			place, layout.Values = len(layout.Columns()), append(layout.Values, c)
		}
		places, f.results = append(places, place), append(f.results, schema[c].Type)
	}
	columns := layout.Columns()
	f.nulls = layout.Nulls()
	var number *rowcode.Order
	if len(order) > 0 {
		t := schema[order[0].Column].Type
		if t.Kind == column.Timestamp || len(order) == 1 && t.OrdersAsInts() {
			number = &order[0]
		}
	}
	f.newKernel = func() kernel {
		return &chooser{
			last: call.Func == "last", zeroIfNone: call.zeroIfNone, places: places,
			number: number, orders: rowcode.NewEncoder(rowcode.Layout{Order: order}), columns: columns, selections: make([]column.Selection, len(columns)),
			encoder: rowcode.NewEncoder(layout), decoder: rowcode.NewDecoder(schema, layout),
		}
	}
	return f
}

// A chooser's state is a blob with the record of the best row so far. A further
// word ranks that row by the first bytes of its order, or is too low. It turns
// most rows away before they are encoded, and before the blob is touched.
type chooser struct {
	last, zeroIfNone bool

	number *rowcode.Order // a column that fills a rank by itself, if any
	orders *rowcode.Encoder
	loaded *column.Batch
	ranks  []uint64 // of the loaded rows: the higher, the better

	rows, offsets []uint32 // of the rows that may win, and their states' blobs
	columns       []int
	selections    []column.Selection
	contenders    column.Batch
	encoder       *rowcode.Encoder

	decoder *rowcode.Decoder
	places  []int // of the results among its columns
	chosen  shuffle.Batch
}

const rankWord = blobWords

func (k *chooser) load(b *column.Batch) {
	flip := ^uint64(0)
	if k.last {
		flip = 0
	}
	if k.loaded, k.ranks = b, reuse.Slice(k.ranks, b.Len); k.number != nil {
		k.number.Rank(k.ranks, b.Columns[k.number.Column], flip)
		return
	}
	orders := k.orders.Encode(b)
	for i := range k.ranks {
		k.ranks[i] = sortpartition.Prefix(orders.At(i)) ^ flip
	}
}

// beats reports whether a record replaces that of an earlier row, if any.
func (k *chooser) beats(record, earlier []byte) bool {
	return len(earlier) == 0 || (bytes.Compare(rowcode.Group(record), rowcode.Group(earlier)) >= 0) == k.last
}

func (k *chooser) update(s *States, words []int64, states []uint32, first int) {
	rows := k.contend(words, states, first)
	k.offsets = reuse.Slice(k.offsets, 2*len(rows))
	for i, row := range rows {
		w := words[states[int(row)-first]:]
		k.offsets[2*i], k.offsets[2*i+1] = uint32(w[0]), uint32(w[0]+w[1])
	}
	memory.Prefetch(s.blobs.data, k.offsets)

	k.contenders.Len, k.contenders.Columns = len(rows), reuse.Slice(k.contenders.Columns, len(k.loaded.Columns))
	for i, c := range k.columns {
		k.contenders.Columns[c] = k.selections[i].Of(k.loaded.Columns[c], rows)
	}
	records := k.encoder.Encode(&k.contenders)
	for i, row := range rows {
		if w := words[states[int(row)-first]:]; k.beats(records.At(i), s.blob(w)) {
			s.setBlob(w, records.At(i))
		}
	}
}

// contend raises the ranks of the states, and returns the rows that have those.
func (k *chooser) contend(words []int64, states []uint32, first int) []uint32 {
	ranks := k.ranks[first:][:len(states)]
	for i, state := range states {
		words[state+rankWord] = int64(max(uint64(words[state+rankWord]), ranks[i]))
	}
	k.rows = reuse.Slice(k.rows, len(states))
	n := 0
	for i, state := range states {
		k.rows[n] = uint32(first + i)
		if uint64(words[state+rankWord])^ranks[i]|uint64(state-1)>>31 == 0 { // and the state is not 0
			n++
		}
	}
	return k.rows[:n]
}

func (k *chooser) merge(s *States, dst, src []int64) {
	if src[1] > 0 && k.beats(s.blob(src), s.blob(dst)) {
		dst[0], dst[1] = src[0], src[1]
	}
}

func (k *chooser) results(s *States, words []int64, states []uint32, dst []*column.Vector) error {
	k.chosen.Data, k.chosen.Bounds = s.blobs.data, k.chosen.Bounds[:0]
	for _, state := range states {
		w := words[state:]
		if w[1] == 0 {
			w = s.none[:]
		}
		k.chosen.Bounds = append(k.chosen.Bounds, uint32(w[0]), uint32(w[0]+w[1]))
	}
	decoded := k.decoder.Decode(&k.chosen)
	for i, place := range k.places {
		dst[i] = decoded[place]
	}
	if k.zeroIfNone { // a null is decoded with a zero in its place
		dst[0].Nulls = dst[0].Nulls[:0]
	}
	return nil
}
