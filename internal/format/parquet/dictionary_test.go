package parquet

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// firstComing numbers values as a dictionary should.
func firstComing[T comparable](known map[T]int32, values []T) (indexes []int32) {
	for _, value := range values {
		if _, ok := known[value]; !ok {
			known[value] = int32(len(known))
		}
		indexes = append(indexes, known[value])
	}
	return indexes
}

func TestADictionaryNumbersWordsAsAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var d dictionary
	for range 100 {
		width, known := 1+random.IntN(8), map[uint64]int32{}
		first, step, spread := random.Uint64()>>random.IntN(65), uint64(1)<<(random.IntN(50)*random.IntN(2)), uint64(1)<<random.IntN(18)
		d.reset(width)
		for range 5 {
			words := make([]uint64, 1+random.IntN(3000))
			for i := range words {
				words[i] = first + step*random.Uint64N(spread)
			}
			got := make([]int32, len(words))
			if d.indexWords(got, words); !slices.Equal(got, firstComing(known, words)) || !bytes.Equal(d.appendPlain(nil, got), appendWords(nil, words, width)) {
				t.Fatalf("%d words from %d in steps of %d differ", spread, first, step)
			}
		}
	}
}

func TestOnlyAChunkWhoseValuesRepeatGetsADictionary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, kind := range []column.Kind{column.Int, column.Date, column.String} {
		for _, test := range []struct {
			rows, distinct int
			want           bool
		}{{200, 20, true}, {200, 1 << 20, false}, {20_000, 3, true}, {20_000, 20_000, true}, {20_000, 1 << 20, false}, {5000, 35_000, false}} {
			schema := column.Schema{{Name: "c", Type: column.Of(kind)}}
			batch := column.NewBatch(schema)
			for v := batch.Columns[0]; batch.Len < test.rows; batch.Len++ {
				if n := random.IntN(test.distinct) - 2; kind == column.String {
					v.AppendBytes([]byte(strconv.Itoa(n)))
				} else {
					v.AppendInt(int64(n))
				}
			}
			ctx := memory.WithAccount(t.Context(), memory.NewBudget(1<<30).Open(1<<30))
			w, err := new(Format).NewWriter(ctx, io.Discard, schema)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(w.Write(batch), w.Close()); err != nil {
				t.Fatal(err)
			}
			if got := w.(*writer).metadata.RowGroups[0].Columns[0].MetaData.DictionaryPageOffset > 0; got != test.want {
				t.Errorf("%s, %+v: got %t", schema[0].Type, test, got)
			}
		}
	}
}

func TestAColumnOfAWideTableKeepsASmallDictionary(t *testing.T) {
	const room = 80 << 10 // as for 400 columns
	shared := newWorkspace(memory.NewBudget(1<<30).Open(1<<30), format.Snappy)
	defer shared.release()
	c, days := shared.chunk(0), column.NewVector(column.Of(column.Date))
	c.start(&node{physical: format.Int32, width: 4, typ: days.Type}, room)
	for day := range int64(1500) {
		days.AppendInt(day)
	}
	for range 30 {
		if err := c.writeAll(days, days.Len); err != nil {
			t.Fatal(err)
		}
	}
	if !c.indexing {
		t.Error("it went over to plain pages")
	}
}

// randomTexts are alike in their first bytes, or but for their length.
func randomTexts(random *rand.Rand) (data []byte, ranges [][2]uint32, texts []string) {
	start, longest := random.IntN(20)*random.IntN(2), 1+random.IntN(1<<random.IntN(7))
	for range 1 + random.IntN(2000) {
		text := make([]byte, start+random.IntN(longest))
		for i := start; i < len(text); i++ {
			text[i] = []byte{0, 'a', 0xff}[random.IntN(3)]
		}
		ranges = append(ranges, [2]uint32{uint32(len(data)), uint32(len(data) + len(text))})
		data, texts = append(data, text...), append(texts, string(text))
	}
	return slices.Clip(data), ranges, texts
}

func TestATranslationNumbersTextsAsHashingDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var sources [3]column.Vector // the first has no dictionary
	for i := range sources {
		v := &sources[i]
		_, _, texts := randomTexts(random)
		for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
			v.Data = appendValue(v.Data, []byte(text), 0)
			v.Bounds = append(v.Bounds, uint32(len(v.Data)-len(text)), uint32(len(v.Data)))
		}
		v.Dictionary = uint64(i)
	}
	var d dictionary
	var through translation
	d.reset(0)
	known, translated := map[string]int32{}, 0
	for range 100 {
		v, ranges, texts := &sources[random.IntN(len(sources))], [][2]uint32{}, []string{}
		for range 1 + random.IntN(1<<random.IntN(11)) {
			i := random.IntN(len(v.Bounds) / 2)
			ranges, texts = append(ranges, [2]uint32(v.Bounds[2*i:])), append(texts, string(v.Bytes(i)))
		}
		got := make([]int32, len(ranges))
		if through.follow(v, len(ranges), 1<<20) {
			through.index(&d, got, v.Data, ranges)
			translated++
		} else {
			d.indexRanges(got, v.Data, ranges)
		}
		if !slices.Equal(got, firstComing(known, texts)) {
			t.Fatal("the indexes differ")
		}
	}
	if translated == 0 {
		t.Error("no batch was translated")
	}
}

func TestTextsAreNumberedCopiedAndComparedAsOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var d dictionary
	for range 100 {
		known, leaf := map[string]int32{}, &node{physical: format.ByteArray, typ: column.Of(column.Bytes)}
		var e extremes
		var all []string
		d.reset(0)
		for range 3 {
			data, ranges, texts := randomTexts(random)
			var plain []byte
			for _, text := range texts {
				plain = appendValue(plain, []byte(text), 0)
			}
			got := make([]int32, len(texts))
			if d.indexRanges(got, data, ranges); !slices.Equal(got, firstComing(known, texts)) {
				t.Fatal("the indexes differ")
			}
			if !bytes.Equal(d.appendPlain(nil, got), plain) || !bytes.Equal(appendValues(nil, data, ranges, 0), plain) {
				t.Fatal("the plain values differ")
			}
			e.add(leaf, plain)
			if all = append(all, texts...); string(e.least) != slices.Min(all) || string(e.greatest) != slices.Max(all) {
				t.Fatalf("the extremes are %q and %q, not %q and %q", e.least, e.greatest, slices.Min(all), slices.Max(all))
			}
		}
	}
}
