package gunzip

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	other "github.com/klauspost/compress/gzip"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
)

// randomStream is from one of two encoders, at any level, with any header.
func randomStream(t testing.TB, random *rand.Rand, size int) []byte {
	var stored bytes.Buffer
	var w interface {
		io.WriteCloser
		Flush() error
	}
	if level := random.IntN(10) - 2; random.IntN(2) == 0 {
		w, _ = other.NewWriterLevel(&stored, level)
	} else {
		standard, _ := gzip.NewWriterLevel(&stored, level)
		standard.Name, standard.Comment, standard.Extra = "name"[:random.IntN(2)], "note"[:random.IntN(3)], []byte("extra")
		w = standard
	}
	for part := range slices.Chunk(formattest.MixedBytes(random, size), 1+random.IntN(2*size+1)) {
		if _, err := w.Write(part); err != nil || w.Flush() != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// compareWithLibrary reuses r, which must not be the worse for an earlier fault.
func compareWithLibrary(t *testing.T, r *Reader, stored []byte, wrap func(io.Reader) io.Reader) (sound bool) {
	var want []byte
	library, wantErr := gzip.NewReader(bytes.NewReader(stored))
	if wantErr == nil {
		want, wantErr = io.ReadAll(library)
	}
	r.Reset(wrap(bytes.NewReader(stored)))
	got, err := io.ReadAll(r)
	// The library has a limit of its own on a header's texts.
	if longText := len(stored) > 512 && wantErr == gzip.ErrHeader; err == nil && longText { //nolint:errorlint // it is not wrapped
		return false
	}
	shared := min(len(got), len(want))
	if (err == nil) != (wantErr == nil) || err == nil && len(got) != len(want) || !bytes.Equal(got[:shared], want[:shared]) {
		t.Fatalf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
	return err == nil
}

func TestAgreesWithTheLibrary(t *testing.T) {
	defer func(was bool) { Available = was }(Available)
	random, r, hasAssembly := rand.New(rand.NewPCG(1, 2)), new(Reader), Available
	for round := range 120 {
		Available = hasAssembly && round%7 > 0
		wrap := []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader, iotest.OneByteReader}[round%3]
		var stored []byte
		for range 1 + random.IntN(3) {
			stored = append(stored, randomStream(t, random, random.IntN(1<<random.IntN(20)))...)
		}
		if !compareWithLibrary(t, r, stored, wrap) {
			t.Fatal("a sound stream was refused")
		}
		compareWithLibrary(t, r, stored[:random.IntN(len(stored))], wrap)
		for range 5 {
			damaged := slices.Clone(stored)
			damaged[random.IntN(min(len(stored), 16<<random.IntN(12)))] ^= 1 << random.IntN(8)
			compareWithLibrary(t, r, damaged, wrap)
		}
	}
}

func TestAHeadersChecksum(t *testing.T) {
	var stored bytes.Buffer
	if err := gzip.NewWriter(&stored).Close(); err != nil {
		t.Fatal(err)
	}
	header := slices.Clone(stored.Next(10))
	header[3] |= hasChecksum
	for wrong := range uint16(2) {
		stream := append(binary.LittleEndian.AppendUint16(header, uint16(crc32.ChecksumIEEE(header))+wrong), stored.Bytes()...)
		if compareWithLibrary(t, new(Reader), stream, iotest.HalfReader) != (wrong == 0) {
			t.Errorf("a checksum that is off by %d", wrong)
		}
	}
}

func FuzzRead(f *testing.F) {
	random, r := rand.New(rand.NewPCG(3, 4)), new(Reader)
	for range 12 {
		f.Add(randomStream(f, random, 600))
	}
	f.Fuzz(func(t *testing.T, stored []byte) { compareWithLibrary(t, r, stored, iotest.DataErrReader) })
}
