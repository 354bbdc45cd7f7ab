package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func randomLetters(random *rand.Rand, n, letters int) []byte {
	text := make([]byte, n)
	for i := range text {
		text[i] = byte(random.IntN(letters))
	}
	return text
}

func TestTheLibraryReadsAFrameOfHuffmanCodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		page := randomLetters(random, []int{1, 1 << 10, 64 << 10, 128 << 10}[random.IntN(4)]+random.IntN(1<<random.IntN(12)), 1<<random.IntN(9))
		got := make([]byte, len(page))
		if err := decompress(format.Zstd, got, appendHuffmanZstd(nil, page)); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("%d bytes came back changed: %v", len(page), err)
		}
	}
}

func TestZstdSearchesOnlyWhereThatPays(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, copies := range []int{1, 100} {
		var p zstdPacker
		page := bytes.Repeat(randomLetters(random, 100_000/copies, 100), copies)
		if got := p.pack(nil, page); !bytes.Equal(got, appendUsualZstd(nil, page)) {
			t.Errorf("%d copies: the trial spoiled its page", copies)
		}
		if onlyCoded := bytes.Equal(p.pack(nil, page), appendHuffmanZstd(nil, page)); onlyCoded != (copies == 1) {
			t.Errorf("%d copies take %d bytes with a search and %d without: got %t",
				copies, len(appendUsualZstd(nil, page)), len(appendHuffmanZstd(nil, page)), onlyCoded)
		}
	}
}
