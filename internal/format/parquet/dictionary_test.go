package parquet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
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
