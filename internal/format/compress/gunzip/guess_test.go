package gunzip

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	other "github.com/klauspost/compress/gzip"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

func useChunksOf(t *testing.T, size int) {
	was := chunkSize
	chunkSize = size
	t.Cleanup(func() { chunkSize = was })
}

// readSpread also counts the reads that ended in the work of a guess.
func readSpread(t *testing.T, r *Reader, input io.Reader, idleCores func() int) (plain []byte, guessed int, err error) {
	budget := memory.NewBudget(1 << 30)
	r.Reset(input)
	stop := r.Spread(budget.Open(1<<30), 1<<30, idleCores)
	for buffer := make([]byte, 4<<10); err == nil; {
		var n int
		n, err = r.Read(buffer)
		if plain = append(plain, buffer[:n]...); r.source.current != nil && r.source.current.used {
			guessed++
		}
	}
	stop()
	if used, _ := budget.Used(); used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}
	return plain, guessed, err
}

func TestGuessesChangeNothing(t *testing.T) {
	random, r, fault := rand.New(rand.NewPCG(5, 6)), new(Reader), errors.New("connection reset")
	guessed := 0
	compare := func(stored []byte, end error) {
		input := func() io.Reader { return io.MultiReader(bytes.NewReader(stored), iotest.ErrReader(end)) }
		want, _, wantErr := readSpread(t, r, input(), func() int { return 0 })
		got, n, err := readSpread(t, r, iotest.HalfReader(input()), func() int { return random.IntN(8) })
		if guessed += n; !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
	}
	for range 16 {
		useChunksOf(t, 500+random.IntN(30_000))
		var stored []byte
		for len(stored) < 200_000 {
			stream := randomStream(t, random, random.IntN(1<<(12+random.IntN(7))))
			if random.IntN(4) == 0 { // its headers lie in stored blocks, and mislead
				stream = compressed(t, stream, gzip.NoCompression)
			}
			stored = append(stored, stream...)
		}
		compare(stored, io.EOF)
		compare(stored[:random.IntN(len(stored))], io.EOF)
		compare(stored[:random.IntN(len(stored))], fault)
		for range 3 {
			damaged := slices.Clone(stored)
			damaged[random.IntN(len(stored))] ^= 1 << random.IntN(8)
			compare(damaged, io.EOF)
		}
	}
	if guessed == 0 {
		t.Error("no guess was right")
	}
}

func compressed(t *testing.T, plain []byte, level int) []byte {
	var stored bytes.Buffer
	w, _ := gzip.NewWriterLevel(&stored, level)
	for block := range slices.Chunk(plain, 50_000) {
		if _, err := w.Write(block); err != nil || w.Flush() != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func TestGuessesDoTheirPartOfAText(t *testing.T) {
	useChunksOf(t, 128<<10)
	random := rand.New(rand.NewPCG(7, 8))
	for _, c := range []struct {
		level, percent int
		line           string
	}{
		{gzip.DefaultCompression, 40, "row %d\n"},
		{gzip.HuffmanOnly, 5, "%020b\n"}, // more tokens than a guess has room for
	} {
		var plain []byte
		for len(plain) < 2<<20 {
			plain = fmt.Appendf(plain, c.line, random.IntN(1<<20))
		}
		got, guessed, err := readSpread(t, new(Reader), bytes.NewReader(compressed(t, plain, c.level)), func() int { return 1 })
		if reads := len(plain) >> 12; !errors.Is(err, io.EOF) || !bytes.Equal(got, plain) || 100*guessed < c.percent*reads {
			t.Errorf("level %d: got %d bytes and %v; %d of %d reads were guessed", c.level, len(got), err, guessed, reads)
		}
	}
}

func TestFixedCodesAmongOthers(t *testing.T) {
	random, r := rand.New(rand.NewPCG(11, 12)), new(Reader)
	var plain []byte
	var stored bytes.Buffer
	w := other.NewWriter(&stored) // which gives short texts the fixed codes
	for len(plain) < 1<<20 {
		start := len(plain)
		for range 1 + 1000*(random.IntN(3)/2) {
			plain = fmt.Appendf(plain, "row %d\n", random.IntN(1<<20))
		}
		plain = append(plain, bytes.Repeat([]byte{'-'}, 200)...)
		if _, err := w.Write(plain[start:]); err != nil || w.Flush() != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for cores := range 4 {
		useChunksOf(t, 8000+random.IntN(8000))
		got, guessed, err := readSpread(t, r, bytes.NewReader(stored.Bytes()), func() int { return cores })
		if !errors.Is(err, io.EOF) || !bytes.Equal(got, plain) || (guessed > 0) != (cores > 0) {
			t.Errorf("%d idle cores: got %d bytes and %v; %d reads were guessed", cores, len(got), err, guessed)
		}
	}
}

func TestTheAssemblyStaysWithinItsBuffers(t *testing.T) {
	random, r := rand.New(rand.NewPCG(9, 10)), new(Reader)
	plain := formattest.MixedBytes(random, 100_000)
	stored := compressed(t, plain, gzip.DefaultCompression)
	input, tokens := memorytest.Guarded(t, len(stored)), memorytest.Guarded(t, batchSize)
	for range 200 {
		r.Reset(nil)
		r.tokenizer.input, r.tokenizer.sourceErr = memorytest.Last(input, stored[:random.IntN(len(stored))]), io.EOF
		r.tokenizer.tokens = tokens[len(tokens)-2*tokenSlack-1-random.IntN(1000):][:0]
		if got, err := io.ReadAll(r); !errors.Is(err, io.ErrUnexpectedEOF) || !bytes.HasPrefix(plain, got) {
			t.Fatalf("got %d bytes and %v", len(got), err)
		}
	}
}
