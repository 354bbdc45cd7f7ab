package compress

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dsnet/compress/bzip2"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/retry"
)

func sampleText(size int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "row %d\n", random.IntN(5000))
	}
	return text[:size]
}

func writeAll(t testing.TB, w io.WriteCloser, plain []byte) {
	t.Helper()
	if _, err := w.Write(plain); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func encode(t testing.TB, c *Codec, plain []byte) []byte {
	var stored bytes.Buffer
	writeAll(t, c.NewWriter(&stored), plain)
	return stored.Bytes()
}

func decode(c *Codec, stored []byte) ([]byte, error) {
	r := c.NewReader(bytes.NewReader(stored))
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, 8<<20))
}

// readInRanges joins the bytes that each range owns.
func readInRanges(t *testing.T, s *formattest.Store, size int64) ([]byte, error) {
	var joined []byte
	for offset := int64(0); offset == 0 || offset < s.File.Size; offset += size {
		r := OpenRange(t.Context(), s, s.File, offset, size)
		var plain bytes.Buffer
		var err error
		for err == nil && offset+int64(plain.Len()) <= r.End() {
			_, err = io.CopyN(&plain, r, 1000)
		}
		r.Close()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		joined = append(joined, plain.Bytes()[:min(int64(plain.Len()), r.End()-offset)]...)
	}
	return joined, nil
}

func TestLookUp(t *testing.T) {
	for _, c := range codecs {
		byName, _ := ByName(c.Name)
		byClass, _ := ByClass(c.Class)
		if byName != c || byClass != c || BySuffix("a.b/c"+strings.ToUpper(c.Suffix)) != c {
			t.Errorf("%s is not found by its name, class and suffix", c.Name)
		}
	}
	if c, err := ByName("none"); c != nil || err != nil || BySuffix("a.gz/b") != nil {
		t.Errorf("plain data has a codec: %v, %v", c, err)
	}
	if _, err := ByName("lzo"); err == nil || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("ByName(lzo) = %v, want the choices", err)
	}
}

func TestJoinedStreamsRoundTrip(t *testing.T) {
	for _, c := range codecs {
		var plain, stored []byte
		for _, size := range []int{0, 1, 0, writtenChunk, 300_000, 0} {
			plain = append(plain, sampleText(size)...)
			stored = append(stored, encode(t, c, sampleText(size))...)
			if got, err := decode(c, stored); err != nil || !bytes.Equal(got, plain) {
				t.Fatalf("%s: read %d bytes of %d: %v", c.Name, len(got), len(plain), err)
			}
		}
	}
}

func TestAbandonedStreamLeavesNothingBehind(t *testing.T) {
	for _, c := range codecs {
		r := c.NewReader(bytes.NewReader(encode(t, c, sampleText(5000))))
		if _, err := io.CopyN(io.Discard, r, 10); err != nil {
			t.Fatal(err)
		}
		r.Close()
		if got, err := decode(c, encode(t, c, []byte("next"))); err != nil || string(got) != "next" {
			t.Errorf("%s: the next stream is %.20q: %v", c.Name, got, err)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for _, c := range codecs {
		stream := encode(t, c, sampleText(300))
		stored := slices.Concat(stream, stream)
		_, framed := c.newDecoder().(*framedDecoder)
		for n := range stored {
			if n == len(stream) || n == 0 && framed {
				continue // a whole file
			}
			for _, size := range []int64{90, 1000} {
				_, err := readInRanges(t, formattest.NewStore("f"+c.Suffix, stored[:n]), size)
				if !errors.Is(err, ErrCorrupt) || !retry.IsPermanent(err) || errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "memory:/f") {
					t.Fatalf("%s cut to %d of %d bytes, in ranges of %d: %v", c.Name, n, len(stored), size, err)
				}
			}
		}
	}
}

func TestDamageNeverPassesAChecksum(t *testing.T) {
	plain := sampleText(200)
	for _, name := range []string{"f.gz", "f.bz2", "f.zst", "f.deflate"} {
		stored := bytes.Repeat(encode(t, BySuffix(name), plain), 3)
		for i := range stored {
			stored[i] ^= 0x10
			got, err := readInRanges(t, formattest.NewStore(name, stored), 100)
			if err == nil && !bytes.Equal(got, bytes.Repeat(plain, 3)) {
				t.Errorf("%s: damage at byte %d went unnoticed", name, i)
			}
			stored[i] ^= 0x10
		}
	}
}

func TestStoreFaultStaysAsItIs(t *testing.T) {
	for _, c := range codecs {
		for _, fault := range []error{errors.New("connection reset"), io.ErrUnexpectedEOF} {
			s := formattest.NewStore("f"+c.Suffix, encode(t, c, sampleText(5000)))
			for _, after := range []int64{0, 2, 500, s.File.Size - 1} {
				s.FailAfter(after, fault)
				for _, size := range []int64{300, s.File.Size} {
					if _, err := readInRanges(t, s, size); !errors.Is(err, fault) || retry.IsPermanent(err) {
						t.Errorf("%s failing after %d bytes: %v", c.Name, after, err)
					}
				}
			}
		}
	}
}

func TestBzip2RangesShareTheBlocks(t *testing.T) {
	plain := sampleText(350_000)
	var stored bytes.Buffer
	writeAll(t, must(bzip2.NewWriter(&stored, &bzip2.WriterConfig{Level: 1})), plain)
	s := formattest.NewStore("f.bz2", stored.Bytes())
	for _, size := range []int64{997, 20_000, s.File.Size - 1} {
		if got, err := readInRanges(t, s, size); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("ranges of %d gave %d bytes of %d: %v", size, len(got), len(plain), err)
		}
	}
}

// A block lists the bytes that it uses as bit maps, so data can spell a mark.
func TestBzip2BlockThatSpellsAMark(t *testing.T) {
	for _, mark := range []uint64{blockMark, trailerMark} {
		var plain []byte
		for b := range 48 {
			if mark>>(47-b)&1 != 0 {
				plain = append(plain, byte(b))
			}
		}
		stream := encode(t, BySuffix(".bz2"), plain)
		window := bitWindow{input: bytes.NewReader(stream)}
		if bit, _ := window.findMark(33, 1000); bit > 200 {
			t.Fatal("the block spells no mark")
		}
		s := formattest.NewStore("f.bz2", bytes.Repeat(stream, 3))
		for size := range s.File.Size {
			if got, err := readInRanges(t, s, size+1); err != nil || !bytes.Equal(got, bytes.Repeat(plain, 3)) {
				t.Fatalf("ranges of %d gave %q: %v", size+1, got, err)
			}
		}
	}
}

func TestStandardLibraryReadsOurBzip2(t *testing.T) {
	plain := sampleText(50_000)
	got, err := io.ReadAll(stdbzip2.NewReader(bytes.NewReader(encode(t, BySuffix(".bz2"), plain))))
	if err != nil || !bytes.Equal(got, plain) {
		t.Errorf("read %d bytes of %d: %v", len(got), len(plain), err)
	}
}

func TestSamples(t *testing.T) {
	lines := formattest.Samples(t, "text/lines.tsv")[0].Data
	for _, s := range formattest.Samples(t, "text/*") {
		want := lines
		if strings.Contains(s.File.Path, "empty") {
			want = nil
		} else if strings.Contains(s.File.Path, "x6") {
			want = bytes.Repeat(lines, 6)
		}
		for _, size := range []int64{3, 3000, s.File.Size} {
			if got, err := readInRanges(t, s, size); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s in ranges of %d gave %d bytes of %d: %v", s.File.Path, size, len(got), len(want), err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for i, c := range codecs {
		f.Add(uint8(i), encode(f, c, sampleText(100)))
	}
	f.Fuzz(func(t *testing.T, which uint8, stored []byte) {
		c := codecs[int(which)%len(codecs)]
		whole, err := decode(c, stored)
		if err != nil && !errors.Is(err, ErrCorrupt) {
			t.Fatal(err)
		}
		if len(whole) > 1<<20 {
			return
		}
		joined, rangeErr := readInRanges(t, formattest.NewStore("f"+c.Suffix, stored), 40)
		if err == nil && (rangeErr != nil || !bytes.Equal(joined, whole)) {
			t.Fatalf("ranges gave %q, want %q: %v", joined, whole, rangeErr)
		}
	})
}
