package snappy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
)

func appendText(dst []byte, value string) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
}

func randomColumn(random *rand.Rand, shape Shape) (values []byte) {
	spread, start, longest := uint64(1)<<random.IntN(64), strings.Repeat("x", random.IntN(20)), 1<<random.IntN(10)
	for size := random.IntN(1 << (12 + random.IntN(7))); len(values) < size; {
		switch n := random.Uint64N(spread); {
		case shape == Words:
			values = binary.LittleEndian.AppendUint64(values, 1e15+n)
		case shape > Texts:
			values = append(values, binary.BigEndian.AppendUint64(make([]byte, 8), n)[16-shape:]...)
		case random.IntN(4) == 0:
			values = appendText(values, string(formattest.MixedBytes(random, random.IntN(longest))))
		default:
			values = appendText(values, fmt.Sprint(start, n))
		}
	}
	return values
}

func randomShape(random *rand.Rand) Shape {
	return [...]Shape{Unknown, Words, Texts, BigEndian(1 + random.IntN(16))}[random.IntN(4)]
}

func TestTheLibraryReadsWhatIsEncoded(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 400 {
		shape := randomShape(random)
		head, values := formattest.MixedBytes(random, random.IntN(1<<random.IntN(15))), randomColumn(random, shape)
		if random.IntN(4) == 0 { // the shape is only a hint
			shape, values = randomShape(random), values[random.IntN(len(values)/100+1):]
		}
		e := Encoder{untilTrial: random.IntN(4), cut: random.UintN([...]uint{Words: mostLow, Texts: mostLetters}[min(shape, Texts)] + 1)}
		got, err := snappy.DecodeStrict(nil, e.Encode(nil, head, slices.Clip(values), shape))
		if err != nil || !bytes.Equal(got, slices.Concat(head, values)) {
			t.Fatalf("%d bytes of shape %d came back as %d: %v", len(head)+len(values), shape, len(got), err)
		}
	}
}

func TestTheAssemblyEncodesWordsAsGoDoes(t *testing.T) {
	if !hasWordCode {
		t.Skip("there is no assembly for this processor")
	}
	random := rand.New(rand.NewPCG(9, 10))
	for range 100 {
		src, upper := append(randomColumn(random, Words), make([]byte, 2*word)...), ^uint64(0)<<(8+8*random.UintN(mostLow))
		gotOffsets, wantOffsets := make([]uint16, len(src)/word-1), make([]uint16, len(src)/word-1)
		findWords(gotOffsets, new(lastSeen), src, word, upper)
		findWordsInGo(wantOffsets, new(lastSeen), src, word, upper)
		got, want := make([]byte, 2*len(src)), make([]byte, 2*len(src))
		got, want = got[:putWords(got, src, word, wantOffsets, &wordForms)], want[:putWordsInGo(want, src, word, wantOffsets)]
		if !slices.Equal(gotOffsets, wantOffsets) || !bytes.Equal(got, want) {
			t.Fatalf("they differ on %d bytes", len(src))
		}
	}
}

func TestAShortcutIsTakenOnlyIfItPacksAboutAsWell(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for name, c := range map[string]struct {
		value    func(i int) any
		shortcut bool
	}{
		"rising":    {func(i int) any { return uint64(i) }, true},
		"prices":    {func(int) any { return random.Uint64N(100_000) }, true},
		"decimals":  {func(int) any { return random.Uint32N(100_000) }, true},
		"runs":      {func(i int) any { return uint64(i / 50) }, false},
		"noise":     {func(int) any { return random.Uint64() }, false},
		"codes":     {func(int) any { return fmt.Sprint("no-", random.Uint32()) }, true},
		"addresses": {func(int) any { return fmt.Sprint(random.Uint32(), "@example.com") }, false},
	} {
		var values []byte
		var shape Shape
		for i := range 16 << 10 {
			switch value := c.value(i).(type) {
			case uint64:
				shape, values = Words, binary.LittleEndian.AppendUint64(values, value)
			case uint32:
				shape, values = BigEndian(6), binary.BigEndian.AppendUint32(append(values, 0, 0), value)
			case string:
				shape, values = Texts, appendText(values, value)
			}
		}
		var e Encoder
		if got, want := len(e.Encode(nil, nil, values, shape)), len(s2.EncodeSnappy(nil, values)); got > want+want/32 || e.cut > 0 != c.shortcut {
			t.Errorf("%s took %d bytes, not %d, with a cut at %d", name, got, want, e.cut)
		}
	}
}
