package aggregate

import (
	"bytes"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/shuffle"
)

// choosing returns the function that gives some columns of the row that comes
// first by an order or, for the call last, that comes last.
func choosing(schema column.Schema, call Call, wanted []int, order []rowcode.Order) function {
	layout := rowcode.Layout{Order: order, Ranked: true}
	f := function{words: blobWords, blob: true}
	var places []int
	for _, c := range wanted {
		place := slices.Index(layout.Columns(), c)
		if place < 0 || !rowcode.KeepsExactly(schema[c].Type) {
			place, layout.Values = len(layout.Columns()), append(layout.Values, c)
		}
		places, f.results = append(places, place), append(f.results, schema[c].Type)
	}
	f.newKernel = func() kernel {
		return &chooser{
			last: call.Func == "last", zeroIfNone: call.zeroIfNone, places: places,
			encoder: rowcode.NewEncoder(layout), decoder: rowcode.NewDecoder(schema, layout), nulls: layout.Nulls(),
		}
	}
	return f
}

// A chooser's state is a blob with the record of the best row so far.
type chooser struct {
	last, zeroIfNone bool

	encoder *rowcode.Encoder
	loaded  *shuffle.Batch

	decoder *rowcode.Decoder
	places  []int // of the results among its columns
	nulls   []byte
	chosen  shuffle.Batch
}

func (k *chooser) load(b *column.Batch) { k.loaded = k.encoder.Encode(b) }

// beats reports whether a record replaces that of an earlier row, if any.
func (k *chooser) beats(record, earlier []byte) bool {
	return len(earlier) == 0 || (bytes.Compare(rowcode.Group(record), rowcode.Group(earlier)) >= 0) == k.last
}

func (k *chooser) update(s *States, words []int64, states []uint32, first int) {
	for i, state := range states {
		if record := k.loaded.At(first + i); state != 0 && k.beats(record, s.blob(words[state:])) {
			s.setBlob(words[state:], record)
		}
	}
}

func (k *chooser) merge(s *States, dst, src []int64) {
	if src[1] > 0 && k.beats(s.blob(src), s.blob(dst)) {
		dst[0], dst[1] = src[0], src[1]
	}
}

func (k *chooser) results(s *States, words []int64, states []uint32, dst []*column.Vector) error {
	var none [blobWords]int64
	s.setBlob(none[:], k.nulls)
	k.chosen.Data, k.chosen.Bounds = s.blobs.data, k.chosen.Bounds[:0]
	for _, state := range states {
		w := words[state:]
		if w[1] == 0 {
			w = none[:]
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
