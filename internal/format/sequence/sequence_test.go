package sequence

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/hadoop/vlong"
	"github.com/rddbatch/rddbatch/internal/retry"
)

type pair struct{ key, value string }

func readRange(t *testing.T, s *formattest.Store, offset, length int64) (pairs []pair, err error) {
	err = Read(t.Context(), s, s.File, offset, length, func(b *Batch) bool {
		for i := range b.Len() {
			key, value := b.Record(i)
			pairs = append(pairs, pair{string(key), string(value)})
		}
		return true
	})
	return pairs, err
}

func readInRanges(t *testing.T, s *formattest.Store, size int64) (all []pair, err error) {
	for offset := int64(0); err == nil && (offset == 0 || offset < s.File.Size); offset += size {
		var pairs []pair
		pairs, err = readRange(t, s, offset, size)
		all = append(all, pairs...)
	}
	return all, err
}

func write(t testing.TB, header Header, pairs []pair) *formattest.Store {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(t.Context(), &file, header)
	for _, p := range pairs {
		if err := w.Append([]byte(p.key), []byte(p.value)); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return formattest.NewStore("f", file.Bytes())
}

func everyLayout() []Header {
	plain := Header{KeyClass: Text, ValueClass: BytesWritable, Metadata: map[string]string{"a": "b", "é": ""}}
	headers := []Header{plain}
	for _, suffix := range []string{".gz", ".bz2", ".zst", ".deflate", ".snappy", ".lz4"} {
		for _, blocks := range []bool{false, true} {
			plain.Codec, plain.Blocks = compress.BySuffix(suffix), blocks
			headers = append(headers, plain)
		}
	}
	return headers
}

func format(t *testing.T, class, raw string) string {
	t.Helper()
	formatter, err := FormatterFor(class)
	if err != nil {
		t.Fatal(err)
	}
	text, err := formatter(nil, []byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSamples(t *testing.T) {
	for _, s := range formattest.Samples(t, "seq/*.seq") {
		var want []byte
		if name, _, _ := strings.Cut(s.File.Path, "."); name != "/empty" {
			want = formattest.Samples(t, "seq"+name+".tsv")[0].Data
		}
		header, err := ReadHeader(t.Context(), s, s.File)
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range []int64{7, 60, 1000, s.File.Size} {
			pairs, err := readInRanges(t, s, size)
			var got strings.Builder
			for _, p := range pairs {
				got.WriteString(format(t, header.KeyClass, p.key) + "\t" + format(t, header.ValueClass, p.value) + "\n")
			}
			if err != nil || got.String() != string(want) {
				t.Errorf("%s in ranges of %d gave %d bytes of text, want %d: %v", s.File.Path, size, got.Len(), len(want), err)
			}
		}
	}
}

func TestRangesOwnWhatHadoopGivesThem(t *testing.T) {
	formattest.CheckSplitCounts(t, "seq", func(s *formattest.Store, offset, length int64) int {
		pairs, err := readRange(t, s, offset, length)
		if err != nil {
			t.Fatal(err)
		}
		return len(pairs)
	})
}

func TestRoundTripInRanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, header := range everyLayout() {
		pairs := make([]pair, 100)
		if header.Blocks || header.Codec == nil {
			pairs = make([]pair, 3*batchRecords)
		}
		for i := range pairs {
			pairs[i] = pair{strings.Repeat("k", random.IntN(200)), strings.Repeat(syncEscape, random.IntN(3))}
		}
		pairs[50].value = strings.Repeat("v", 3*batchBytes)
		s := write(t, header, pairs)
		if got, err := ReadHeader(t.Context(), s, s.File); err != nil || !reflect.DeepEqual(got, header) {
			t.Errorf("header %+v came back as %+v: %v", header, got, err)
		}
		for _, size := range []int64{s.File.Size/50 + 1, s.File.Size} {
			if got, err := readInRanges(t, s, size); err != nil || !slices.Equal(got, pairs) {
				t.Errorf("%+v in ranges of %d gave %d records of %d: %v", header, size, len(got), len(pairs), err)
			}
		}
		if last, _ := readRange(t, s, 1000, s.File.Size); len(pairs) > batchRecords && len(last) == 0 {
			t.Errorf("%+v cannot be split", header)
		}
	}
}

func TestCutsAndFaults(t *testing.T) {
	fault := errors.New("connection reset")
	for _, header := range everyLayout() {
		whole, headerSize := write(t, header, []pair{{"key", "value"}}), write(t, header, nil).File.Size
		for n := range whole.File.Size {
			_, err := readInRanges(t, formattest.NewStore("f", whole.Data[:n]), 50)
			if n != headerSize && (!retry.IsPermanent(err) || !strings.Contains(err.Error(), "memory:/f: at byte")) {
				t.Fatalf("%+v cut to %d bytes: %v", header, n, err)
			}
			whole.FailAfter(n, fault)
			if _, err := readInRanges(t, whole, whole.File.Size); !errors.Is(err, fault) || retry.IsPermanent(err) {
				t.Fatalf("%+v failing after %d bytes: %v", header, n, err)
			}
		}
	}
}

func TestHugeLengthIsRefusedUnread(t *testing.T) {
	s := write(t, Header{}, nil)
	s.Data = AppendInt(AppendInt(s.Data, MaxRecord+1), 0)
	s.File.Size = 1 << 40
	if _, err := readRange(t, s, 0, 100); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestVLong(t *testing.T) {
	for v, want := range map[int64]string{
		0: "\x00", 127: "\x7f", -112: "\x90", 128: "\x8f\x80", 300: "\x8e\x01\x2c", -113: "\x87\x70",
		math.MaxInt64: "\x88\x7f\xff\xff\xff\xff\xff\xff\xff", math.MinInt64: "\x80\x7f\xff\xff\xff\xff\xff\xff\xff",
	} {
		raw := vlong.Append(nil, v)
		if back, err := ParseVLong(raw); string(raw) != want || back != v || err != nil {
			t.Errorf("%d is %x and comes back as %d: %v", v, raw, back, err)
		}
	}
}

func TestTextForms(t *testing.T) {
	for _, c := range []struct {
		class string
		raw   []byte
		want  string
	}{
		{Text, AppendText(nil, "a\xff"), "a\xff"},
		{BytesWritable, AppendBytes(nil, []byte{0, 255}), "00 ff"},
		{IntWritable, AppendInt(nil, -5), "-5"},
		{LongWritable, AppendLong(nil, 1<<40), "1099511627776"},
		{VIntWritable, vlong.Append(nil, -300), "-300"},
		{BooleanWritable, AppendBoolean(nil, true), "true"},
		{NullWritable, nil, "(null)"},
		{FloatWritable, AppendFloat(nil, 0.1), "0.1"},
		{FloatWritable, AppendFloat(nil, math.SmallestNonzeroFloat32), "1.4E-45"},
		{DoubleWritable, AppendDouble(nil, math.Copysign(0, -1)), "-0.0"},
		{DoubleWritable, AppendDouble(nil, 9999999), "9999999.0"},
		{DoubleWritable, AppendDouble(nil, 1e7), "1.0E7"},
		{DoubleWritable, AppendDouble(nil, 1e100), "1.0E100"},
		{DoubleWritable, AppendDouble(nil, 0.001), "0.001"},
		{DoubleWritable, AppendDouble(nil, -0.00025), "-2.5E-4"},
		{DoubleWritable, AppendDouble(nil, math.SmallestNonzeroFloat64), "4.9E-324"},
		{DoubleWritable, AppendDouble(nil, math.Inf(-1)), "-Infinity"},
	} {
		if got := format(t, c.class, string(c.raw)); got != c.want {
			t.Errorf("%s %x is %q, want %q", c.class, c.raw, got, c.want)
		}
		formatter, _ := FormatterFor(c.class)
		if _, err := formatter(nil, append(c.raw, 0)); err == nil {
			t.Errorf("%s accepts a byte too many", c.class)
		}
	}
	if _, err := FormatterFor("com.example.Row"); err == nil || !strings.Contains(err.Error(), "com.example.Row") {
		t.Errorf("an unknown class gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, header := range everyLayout() {
		f.Add(write(f, header, []pair{{"\x01k", "value"}, {"", ""}}).Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, size := range []int64{64, math.MaxInt32} {
			if _, err := readInRanges(t, formattest.NewStore("f", data), size); err != nil && !retry.IsPermanent(err) {
				t.Fatal(err)
			}
		}
	})
}
