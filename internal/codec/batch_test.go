package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func checkAppendAll[T any](t *testing.T, keys ...T) {
	t.Helper()
	c := must(Key[T]())
	data, bounds := c.AppendAll([]byte("before"), nil, keys)
	for i := range keys {
		if got, want := data[bounds[2*i]:bounds[2*i+1]], c.Append(nil, &keys[i]); !bytes.Equal(got, want) {
			t.Errorf("%T %v: got %x, want %x", keys[i], keys[i], got, want)
		}
	}
	v := must(Value[T]())
	for _, prefix := range []string{"", "s", "side"} {
		data, bounds = v.AppendAll([]byte("before"), nil, []byte(prefix), keys)
		for i := range keys {
			if got, want := data[bounds[2*i]:bounds[2*i+1]], v.Append([]byte(prefix), &keys[i]); !bytes.Equal(got, want) {
				t.Errorf("the value %T %v: got %x, want %x", keys[i], keys[i], got, want)
			}
		}
	}
}

func TestAppendAllAgreesWithAppend(t *testing.T) {
	checkAppendAll[int8](t, math.MinInt8, -1, 0, math.MaxInt8)
	checkAppendAll[int16](t, math.MinInt16, -1, 258)
	checkAppendAll[int32](t, math.MinInt32, -1, 1<<20)
	checkAppendAll(t, math.MinInt, -1, 0, math.MaxInt)
	checkAppendAll(t, [2]float64{1, -1}, [2]float64{})
	checkAppendAll(t, "", "a\x00b")

	random := rand.New(rand.NewPCG(1, 2))
	var growing []int64
	for shift := 63; shift >= 0; shift-- {
		growing = append(growing, math.MaxInt64>>shift, int64(random.Uint64())>>shift, math.MinInt64>>shift)
	}
	checkAppendAll(t, growing...)
}

func TestWordsKeepTheirOrderAtEveryLength(t *testing.T) {
	var words []int64
	for shift := range 64 {
		words = append(words, 1<<shift-1, 1<<shift, -1<<shift, -1<<shift-1)
	}
	slices.Sort(words)
	c, previous := must(Key[int64]()), []byte(nil)
	for _, x := range slices.Compact(words) {
		encoded, back := c.Append(nil, &x), int64(0)
		if rest := c.DecodeDelimited(encoded, &back, nil); back != x || len(rest) > 0 || bytes.Compare(previous, encoded) >= 0 {
			t.Errorf("%d is %x, after %x, and comes back as %d", x, encoded, previous, back)
		}
		previous = encoded
	}
}

func TestSlicesOfWordsComeBackEqual(t *testing.T) {
	c, words := must(Value[[]int]()), []int{0, -1, 63, 64, -8193, 1 << 40, math.MinInt, math.MaxInt}
	var back []int
	if rest := c.Decode(c.Append(nil, &words), &back, new(Arena)); len(rest) != 0 || !slices.Equal(back, words) {
		t.Errorf("got %v", back)
	}
}

func TestVarintsAreThoseOfTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		x := []uint64{random.Uint64(), math.MaxUint64, 1 << 63}[i%3] >> random.IntN(65)
		if got, want := appendUvarint([]byte{7}, x), binary.AppendUvarint([]byte{7}, x); !bytes.Equal(got, want) {
			t.Fatalf("%d is %x, want %x", x, got, want)
		}
	}
}

func TestEscapingFindsAZeroAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	keys, values := must(Key[string]()), must(Value[string]())
	var arena Arena
	for range 10_000 {
		text := make([]byte, random.IntN(20))
		for i := range text {
			text[i] = "\x00\x01\x7f\x80\x81\xffabcdefghij"[random.IntN(16)]
		}
		want := "key" + strings.ReplaceAll(string(text), "\x00", "\x00\xff") + "\x00\x01"
		s, room := string(text), func() []byte { return append(make([]byte, 0, 3+random.IntN(25)), "key"...) }
		if got := keys.AppendDelimited(room(), &s); string(got) != want {
			t.Fatalf("%q is %q, want %q", text, got, want)
		}
		if last, value := keys.Append(room(), &s), values.Append(room(), &s); string(last) != "key"+s || string(value) != "key"+string(rune(len(s)))+s {
			t.Fatalf("%q is %q at the end of a key, and %q as a value", text, last, value)
		}
		after := strings.Repeat("\x01", random.IntN(20))
		src := append([]byte(want[len("key"):]+after), "\x00\x01 lies beyond the end"...)
		src = src[: len(want)-len("key")+len(after) : len(want)-len("key")+len(after)+random.IntN(20)]
		if got, rest := decodeText(src, &arena, false); !bytes.Equal(got, text) || string(rest) != after {
			t.Fatalf("%q is decoded as %q and %q", src, got, rest)
		}
	}
}
