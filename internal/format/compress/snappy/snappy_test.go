package snappy

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"

	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

// compareWithLibrary tries each decoder that the processor has.
func compareWithLibrary(t *testing.T, block []byte) (sound bool) {
	if _, at := binary.Uvarint(block); hasWideVectors && at > 0 && at <= binary.MaxVarintLen32 {
		compareDecoder(t, block, func(dst, src []byte) error { return decodeByPlans(dst, src[at:]) })
	}
	return compareDecoder(t, block, Decode)
}

// compareDecoder also checks that nothing around the output is written.
func compareDecoder(t *testing.T, block []byte, decode func(dst, src []byte) error) (sound bool) {
	size, _ := binary.Uvarint(block)
	if size > 1<<20 {
		return false
	}
	// What s2 adds to the format may be read or refused.
	want, wantErr := s2.Decode(nil, block)
	_, strictErr := snappy.DecodeStrict(nil, block)
	guard := bytes.Repeat([]byte{0xa5}, 2*margin)
	space := slices.Concat(guard, make([]byte, size), guard)
	got := space[len(guard):][:size]
	err := decode(got, block)
	if err != nil && strictErr == nil || err == nil && (wantErr != nil || !bytes.Equal(got, want)) {
		t.Fatalf("a block of %d bytes differs: %v, want %v", size, err, wantErr)
	}
	if !bytes.HasPrefix(space, guard) || !bytes.HasSuffix(space, guard) {
		t.Fatalf("a block of %d bytes was written out of bounds", size)
	}
	return err == nil
}

// anyElements returns a sound block with elements that no encoder would choose.
func anyElements(random *rand.Rand) []byte {
	block, size := []byte{literal, 'a'}, 1
	for range random.IntN(2000) {
		length, offset := 1+random.IntN(1<<random.IntN(7)), 1+random.IntN(min(size, 1<<random.IntN(12)))
		tag := byte(length-1) << 2
		switch kind := random.IntN(4); {
		case kind == literal && (length > 60 || random.IntN(20) == 0):
			block = append(append(block, 61<<2, byte(length-1), 0), formattest.MixedBytes(random, length)...)
		case kind == literal:
			block = append(append(block, tag), formattest.MixedBytes(random, length)...)
		case kind == copy1 && length >= 4 && length < 12 && offset < 2048:
			block = append(block, byte(offset>>8<<5|(length-4)<<2|copy1), byte(offset))
		case kind == copy4:
			block = binary.LittleEndian.AppendUint32(append(block, tag|copy4), uint32(offset))
		default:
			block = binary.LittleEndian.AppendUint16(append(block, tag|copy2), uint16(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), block...)
}

// copiesOfCopies returns a sound block in which most copies are of the one before, as in a
// rising column, and the others from as far back as can be.
func copiesOfCopies(random *rand.Rand) []byte {
	size, last := 1+random.IntN(1<<16), 1
	block := append([]byte{61 << 2, byte(size - 1), byte((size - 1) >> 8)}, formattest.MixedBytes(random, size)...)
	for range random.IntN(5000) {
		between, length := random.IntN(4), last
		if between > 0 {
			block = append(append(block, byte(between-1)<<2), formattest.MixedBytes(random, between)...)
		}
		offset := last + between
		switch size += between; random.IntN(30) {
		case 0:
			length = 1 + random.IntN(20)
		case 1:
			offset = max(1, min(size, 1<<16-1)-random.IntN(30))
		}
		block = binary.LittleEndian.AppendUint16(append(block, byte(length-1)<<2|copy2), uint16(offset))
		size, last = size+length, length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), block...)
}

func TestAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		plain := formattest.MixedBytes(random, random.IntN(1<<random.IntN(19)))
		for _, block := range [][]byte{s2.EncodeSnappy(nil, plain), s2.EncodeSnappyBetter(nil, plain), anyElements(random), copiesOfCopies(random)} {
			if !compareWithLibrary(t, block) {
				t.Fatal("a sound block was refused")
			}
			compareWithLibrary(t, block[:random.IntN(len(block))])
			for range 10 {
				block[random.IntN(len(block))] = byte(random.IntN(1 << random.IntN(9)))
				compareWithLibrary(t, block)
			}
		}
	}
}

func TestNothingIsReadOutsideTheBlocks(t *testing.T) {
	random, in, out := rand.New(rand.NewPCG(11, 12)), memorytest.Guarded(t, 1<<20), memorytest.Guarded(t, 1<<20)
	for range 40 {
		for _, block := range [][]byte{anyElements(random), copiesOfCopies(random)} {
			size, _ := binary.Uvarint(block)
			for range 10 {
				_ = Decode(out[:size], memorytest.Last(in, block))
				_ = Decode(out[len(out)-int(size):], in[:copy(in, block)])
				block[random.IntN(len(block))] = byte(random.Uint32())
			}
		}
		values := memorytest.Last(in, randomColumn(random, Words))
		appendWords(out[:0], values, 1+random.UintN(mostLow))
		appendWords(out[:0], in[:copy(in, values)], 1+random.UintN(mostLow))
	}
}

func TestAnotherSizeIsRefused(t *testing.T) {
	for _, size := range []int{0, 4, 6} {
		if Decode(make([]byte, size), s2.EncodeSnappy(nil, []byte("12345"))) == nil {
			t.Errorf("5 bytes passed for %d", size)
		}
	}
}

func FuzzDecode(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 4 {
		f.Add(anyElements(random))
	}
	f.Fuzz(func(t *testing.T, block []byte) { compareWithLibrary(t, block) })
}
