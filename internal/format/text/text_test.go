package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/retry"
)

type line struct {
	key  int64
	text string
}

// onePass is the definition of a file's lines. It also gives, for each, the byte
// whose range owns it.
func onePass(data string, opts Options) (lines []line, owners []int64) {
	endings := []string{"\r\n", "\r", "\n"}
	if opts.Delimiter != "" {
		endings = []string{opts.Delimiter}
	}
	for start, owner := 0, 0; start < len(data); {
		end, ending := start, ""
		for ; end < len(data); end++ {
			if i := slices.IndexFunc(endings, func(e string) bool { return strings.HasPrefix(data[end:], e) }); i >= 0 {
				ending = endings[i]
				break
			}
		}
		text := data[start:end]
		if start == 0 {
			text = strings.TrimPrefix(text, byteOrderMark)
		}
		if size := len(text + ending); size > 0 && (opts.SkipLength == 0 || size < opts.SkipLength) {
			lines, owners = append(lines, line{int64(start), text}), append(owners, int64(owner))
		}
		if start, owner = end+len(ending), end; opts.Delimiter == "" {
			owner = start - 1
		}
	}
	return lines, owners
}

func collect(t *testing.T, lines *[]line) func(*Block) bool {
	return func(b *Block) bool {
		if len(b.Data) == 0 || cap(b.Data)-len(b.Data) < Padding {
			t.Fatalf("a block has length %d and capacity %d", len(b.Data), cap(b.Data))
		}
		for bounds := range slices.Chunk(b.Lines(), 2) {
			*lines = append(*lines, line{b.Offset + int64(bounds[0]), string(b.Data[bounds[0]:bounds[1]])})
		}
		return true
	}
}

func readRange(t *testing.T, s *formattest.Store, offset, length int64, opts Options) (lines []line) {
	t.Helper()
	if err := Read(t.Context(), s, s.File, offset, length, opts, collect(t, &lines)); err != nil {
		t.Fatal(err)
	}
	return lines
}

func checkRanges(t *testing.T, s *formattest.Store, size int64, opts Options) {
	t.Helper()
	want, owners := onePass(string(s.Data), opts)
	var got []line
	for offset := int64(0); offset < s.File.Size; offset += size {
		got = append(got, readRange(t, s, offset, size, opts)...)
		if owned, _ := slices.BinarySearch(owners, offset+size); len(got) != owned && endingOf(opts).lookBehind() == 0 {
			t.Fatalf("%.80q with %+v: ranges up to %d own %d lines, want %d", s.Data, opts, offset+size, len(got), owned)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%.80q with %+v in ranges of %d:\n got %.300s\nwant %.300s", s.Data, opts, size, texts(got), texts(want))
	}
}

func texts(lines []line) string {
	var joined strings.Builder
	for _, l := range lines {
		joined.WriteString(l.text + "\n")
	}
	return joined.String()
}

var delimiters = []string{"", "", "", "|", "||", "\n\n", "a|", "|a|", "\r\n", "|a|a|"}

func randomText(random *rand.Rand, pieces, longest int) []byte {
	var data []byte
	if random.IntN(4) == 0 {
		data = []byte(byteOrderMark)
	}
	choices := []string{"a", "a", "|", "|", "|a", "\n", "\r", "\r\n", byteOrderMark}
	for range random.IntN(pieces) {
		data = append(data, strings.Repeat(choices[random.IntN(len(choices))], 1+random.IntN(1+random.IntN(longest)))...)
	}
	return data
}

func TestEverySplitSizeGivesTheSameLines(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 1500 {
		s := formattest.NewStore("f", randomText(random, 16, 3))
		s.Wrap = []func(io.Reader) io.Reader{nil, iotest.OneByteReader, iotest.DataErrReader}[i%3]
		opts := Options{Delimiter: delimiters[random.IntN(len(delimiters))], SkipLength: max(0, random.IntN(20)-10)}
		for size := range s.File.Size {
			checkRanges(t, s, size+1, opts)
		}
	}
}

func TestLinesAndRunsLongerThanABlock(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, delimiter := range delimiters {
		s := formattest.NewStore("f", randomText(random, 8, 3*blockSize))
		for _, size := range []int64{blockSize - 1, 1 << 30} {
			checkRanges(t, s, size, Options{Delimiter: delimiter, SkipLength: random.IntN(2) * random.IntN(2*blockSize)})
		}
	}
}

func TestCompressedRangesGiveTheSameLines(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for i := range 200 {
		name := []string{"f.bz2", "f.bz2", "f.bz2", "f.GZ"}[i%4]
		var plain, stored bytes.Buffer
		for range 4 {
			w := compress.BySuffix(name).NewWriter(&stored)
			if _, err := io.MultiWriter(w, &plain).Write(randomText(random, 4, 2)); err != nil || w.Close() != nil {
				t.Fatal(err)
			}
		}
		s := formattest.NewStore(name, stored.Bytes())
		opts, size := Options{Delimiter: delimiters[random.IntN(len(delimiters))]}, 1+random.Int64N(80)
		var got []line
		for offset := int64(0); offset < s.File.Size; offset += size {
			got = append(got, readRange(t, s, offset, size, opts)...)
		}
		if want, _ := onePass(plain.String(), opts); texts(got) != texts(want) {
			t.Fatalf("%s of %q with %+v in ranges of %d gave %q", name, plain.Bytes(), opts, size, texts(got))
		}
	}
}

func TestRangesOwnWhatHadoopGivesThem(t *testing.T) {
	formattest.CheckSplitCounts(t, "text", func(s *formattest.Store, offset, length int64) int {
		return len(readRange(t, s, offset, length, Options{}))
	})
}

func TestAsksForLittleMoreThanTheRange(t *testing.T) {
	s := formattest.NewStore("f", bytes.Repeat([]byte("a line\n"), 1<<20))
	if readRange(t, s, 1000, 300_000, Options{}); s.Requested > 330_000 {
		t.Errorf("asked for %d bytes", s.Requested)
	}
}

func TestCutHandsOnLinesAsTheyCome(t *testing.T) {
	fault := errors.New("broken pipe")
	var got []line
	err := Cut(t.Context(), io.MultiReader(strings.NewReader(byteOrderMark+"a\r\nb"), iotest.ErrReader(fault)), Options{}, collect(t, &got))
	if !errors.Is(err, fault) || texts(got) != byteOrderMark+"a\n" {
		t.Errorf("got %q and %v", texts(got), err)
	}
}

func TestStopsAndFreesItsBuffer(t *testing.T) {
	s := formattest.NewStore("f", bytes.Repeat([]byte("a line\n"), 1<<17))
	budget := memory.NewBudget(memory.MinimumShare)
	for _, want := range []error{nil, context.Canceled} {
		ctx, cancel := context.WithCancel(memory.WithAccount(t.Context(), budget.Open(memory.MinimumShare)))
		calls := 0
		err := Read(ctx, s, s.File, 0, s.File.Size, Options{}, func(*Block) bool {
			calls++
			cancel()
			return want != nil
		})
		if used, _ := budget.Used(); !errors.Is(err, want) || calls != 1 || used != 0 {
			t.Errorf("got %v after %d calls with %d bytes in use, want %v", err, calls, used, want)
		}
	}
}

func TestLineLimit(t *testing.T) {
	s := formattest.NewStore("f", make([]byte, 2*MaxLine))
	read := func(length int64, opts Options) (size int, err error) {
		err = Read(t.Context(), s, s.File, 0, length, opts, func(b *Block) bool {
			size += len(b.Data)
			return true
		})
		return size, err
	}
	s.Data[4] = '\n'
	if _, err := read(10, Options{}); !errors.Is(err, ErrLineTooLong) || !retry.IsPermanent(err) || !strings.Contains(err.Error(), "memory:/f: the line at byte 5 ") {
		t.Errorf("an endless line gave %v", err)
	}
	s.Data[5+MaxLine+1] = '\n'
	if _, err := read(10, Options{}); !errors.Is(err, ErrLineTooLong) {
		t.Errorf("a line one byte too long gave %v", err)
	}
	if size, err := read(10, Options{SkipLength: 100}); size != 5 || err != nil {
		t.Errorf("skipping it gave %d bytes and %v", size, err)
	}
	s.Data[5+MaxLine] = '\r'
	if size, err := read(10, Options{}); size != 5+MaxLine+2 || err != nil {
		t.Errorf("the longest line gave %d bytes and %v", size, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(byteOrderMark+"a\r\nb|||c\r"), "", uint8(2), uint8(0))
	f.Add([]byte("a|||b||||c"), "||", uint8(1), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, delimiter string, size, skipLength uint8) {
		s := formattest.NewStore("f", data)
		if size%2 == 1 {
			s.Wrap = iotest.OneByteReader
		}
		checkRanges(t, s, int64(size/2)+1, Options{Delimiter: delimiter, SkipLength: int(skipLength)})
	})
}

func BenchmarkLines(b *testing.B) {
	s := formattest.NewStore("f", bytes.Repeat([]byte("a short line\nand one that is somewhat longer than the first of the two\n"), 1<<17))
	b.SetBytes(s.File.Size)
	for b.Loop() {
		if err := Read(b.Context(), s, s.File, 0, s.File.Size, Options{}, func(b *Block) bool { return len(b.Lines()) > 0 }); err != nil {
			b.Fatal(err)
		}
	}
}

func TestUTF16IsRefusedOnlyOnRequest(t *testing.T) {
	for data, isUTF16 := range map[string]bool{
		"\xff\xfea\x00\n\x00": true, "\xfe\xff\x00a\x00\n": true, "\xff\xfe-N": true, "a\n\xff\xfeb\n": false, "\xff\n": false,
	} {
		s := formattest.NewStore("/f.txt", []byte(data))
		for _, refuse := range []bool{false, true} {
			err := Read(t.Context(), s, s.File, 0, 1, Options{RefuseUTF16: refuse}, func(*Block) bool { return true })
			if (err != nil) != (refuse && isUTF16) || err != nil && (!retry.IsPermanent(err) || !strings.Contains(err.Error(), "f.txt: the file is UTF-16")) {
				t.Errorf("%q, refusing %v: got %v", data, refuse, err)
			}
		}
	}
}
