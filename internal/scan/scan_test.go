package scan

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

// check compares both scans, and the portable loop alone, with their definitions.
func check(t *testing.T, members, data []byte) {
	t.Helper()
	inField := func(i int) bool { return i >= 0 && i < len(data) && bytes.IndexByte(members, data[i]) < 0 }
	positions, fields := []uint32{7}, []uint32{7}
	for i := range len(data) + 1 {
		if i < len(data) && !inField(i) {
			positions = append(positions, uint32(i))
		}
		if inField(i) != inField(i-1) {
			fields = append(fields, uint32(i))
		}
	}
	set := NewSet(members...)
	if got := set.Positions([]uint32{7}, data); !slices.Equal(got, positions) {
		t.Fatalf("Positions of %q in %q = %v, want %v", members, data, got, positions)
	}
	if got := set.Fields([]uint32{7}, data); !slices.Equal(got, fields) {
		t.Fatalf("Fields of %q in %q = %v, want %v", members, data, got, fields)
	}
	out := make([]uint32, len(data))
	if got := out[:set.scanBytes(out, data, 0, 0, 0)]; !slices.Equal(got, positions[1:]) {
		t.Fatalf("portable positions of %q in %q = %v, want %v", members, data, got, positions[1:])
	}
	if got := out[:set.scanBytes(out, data, 0, 1, 1)]; len(got) < len(fields)-2 || !slices.Equal(got, fields[1:1+len(got)]) {
		t.Fatalf("portable edges of %q in %q = %v, want %v", members, data, got, fields[1:])
	}
}

func TestRandomSetsAndDensities(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		members := make([]byte, 1+random.IntN(8))
		for i := range members {
			members[i] = byte(random.Uint32())
		}
		data := make([]byte, random.IntN(1<<random.IntN(15)))
		oneIn := 1 + random.IntN(1<<random.IntN(8))
		for i := range data {
			if data[i] = byte(random.Uint32()); random.IntN(oneIn) == 0 {
				data[i] = members[random.IntN(len(members))]
			}
		}
		check(t, members, data)
	}
}

// A job on many small files starts afresh for each.
func TestAShortTextTakesLittleRoom(t *testing.T) {
	data := bytes.Repeat([]byte("a,b\n"), 50)
	separators, _ := Separators(nil, data, ',', '"')
	for i, found := range [][]uint32{separators, NewSet(',', '\n').Positions(nil, data), Mask{1, 2, 3}.Indexes(nil)} {
		if cap(found) > 2*len(data) {
			t.Errorf("scan %d took room for %d indexes", i, cap(found))
		}
	}
}

func TestStaysBetweenGuardPages(t *testing.T) {
	data := memorytest.Guarded(t, 200)
	copy(data, bytes.Repeat([]byte("ab c"), len(data)))
	for n := range 200 {
		check(t, []byte(" "), data[:n])
		check(t, []byte(" "), data[len(data)-n:])
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte(" \n\xff"), bytes.Repeat([]byte("one  two\n\xff\x7f"), 20))
	f.Fuzz(check)
}

func BenchmarkScan(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 128<<10)
	for i := range data {
		data[i] = "\n          abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcd"[random.IntN(64)]
	}
	for name, scan := range map[string]func([]uint32, []byte) []uint32{"words": NewSet(' ', '\n').Fields, "lines": NewSet('\n').Positions} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			var dst []uint32
			for b.Loop() {
				dst = scan(dst[:0], data)
			}
		})
	}
}
