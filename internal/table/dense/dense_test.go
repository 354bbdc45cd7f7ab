package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
)

// Columns gain values, nulls and range as the rows go by, and the axes must follow.
func TestGridsGrow(t *testing.T) {
	number := column.Field{Type: column.Of(column.Int)}
	schema, keys, listed := column.Schema{number, number, {Type: column.Of(column.String)}}, []int{0, 1, 2}, 0
	for seed := range uint64(200) {
		random, list, words := rand.New(rand.NewPCG(seed, 3)), New(schema, keys, 1<<(6+seed%16)), map[string]uint32{}
		origin, step, firstNull := []int64{-3, 1 << 40, math.MaxInt64 - 2}[seed%3], int64(1)<<random.IntN(18), random.IntN(30)
		for round := range 20 {
			b := column.NewBatch(schema)
			for b.Len = 0; b.Len < 100; b.Len++ {
				b.Columns[0].AppendInt(origin - random.Int64N(int64(1+round/4)))
				b.Columns[1].AppendInt(origin + step*random.Int64N(int64(1+round/3)))
				b.Columns[2].AppendBytes(zeros[:[]int{0, 1, 70, 17, 2}[random.IntN(1+round/4)]])
				if round >= firstNull && b.Len%50 == 0 {
					b.Columns[random.IntN(3)].SetNull(b.Len)
				}
			}
			listed += checkWords(t, list, words, b, keys)
		}
	}
	if listed < 200*20*100/3 {
		t.Errorf("only %d rows were listed", listed)
	}
}

func TestFewRowsGetFewWords(t *testing.T) {
	const keys = 1 << 20
	schema := column.Schema{{Type: column.Of(column.Int)}}
	list, words := New(schema, []int{0}, keys), map[string]uint32{}
	b := column.NewBatch(schema)
	for ; b.Len < 1000; b.Len++ {
		b.Columns[0].AppendInt(int64(b.Len) * 1000)
	}
	if checkWords(t, list, words, b, []int{0}); len(list.words) > firstWords+1 {
		t.Errorf("%d rows took %d words", b.Len, len(list.words))
	}
	for range keys / wordsPerRow / b.Len {
		checkWords(t, list, words, b, []int{0})
	}
	if listed := checkWords(t, list, words, b, []int{0}); listed != b.Len {
		t.Errorf("in the end %d of %d rows are listed", listed, b.Len)
	}
}

func TestKeysFarFromZeroAreListedAtOnceInEitherDirection(t *testing.T) {
	schema := column.Schema{{Type: column.Of(column.Int)}}
	for seed := range uint64(100) {
		random, list, words := rand.New(rand.NewPCG(seed, 4)), New(schema, []int{0}, 1<<(12+seed%11)), map[string]uint32{}
		origin := []int64{20240101, -7, math.MaxInt64 - 500, math.MinInt64 + 500}[seed%4]
		for round := range 10 {
			b := column.NewBatch(schema)
			for ; b.Len < 20; b.Len++ {
				b.Columns[0].AppendInt(origin + random.Int64N(1<<round) - 1<<round/2)
			}
			checkWords(t, list, words, b, []int{0})
			if listed := checkWords(t, list, words, b, []int{0}); listed != b.Len || len(list.words) > 1<<(round+3) {
				t.Fatalf("seed %d, round %d: %d rows are listed, in %d words", seed, round, listed, len(list.words))
			}
		}
	}
}

// checkWords expects each listed word to be that of the row's key, lists the others, and returns how many were listed.
func checkWords(t *testing.T, list *List, words map[string]uint32, b *column.Batch, keys []int) int {
	t.Helper()
	var want, added []uint32
	for row := range b.Len {
		key := spell(b, keys, row)
		if words[key] == 0 {
			words[key] = uint32(len(words) + 1)
		}
		want = append(want, words[key])
	}
	got, missing, _ := list.Find(b)
	for _, row := range missing {
		got[row], added = want[row], append(added, want[row])
	}
	if !slices.Equal(got, want) {
		t.Fatalf("keys %v: got %v, want %v", keys, got, want)
	}
	list.Add(0, added)
	return b.Len - len(missing)
}

// A listed word must be that of the row's key, through nulls and changes of dictionary.
func TestWordsFollowKeys(t *testing.T) {
	text := column.Field{Type: column.Of(column.String)}
	schema := column.Schema{{Type: column.Of(column.Int)}, text, text, {Type: column.Of(column.Int)}, text, {Type: column.Of(column.Float)}}
	for _, keys := range [][]int{{}, {0}, {1}, {1, 2}, {0, 1}, {3}, {4}, {4, 0, 4}, {5}, {1, 5}} {
		random, list, words, hits := rand.New(rand.NewPCG(1, 2)), New(schema, keys, 1000), map[string]uint32{}, 0
		for round := range 30 {
			hits += checkWords(t, list, words, randomBatch(random, schema, uint64(round/3%4)), keys)
		}
		if hits < 500 {
			t.Errorf("keys %v: only %d rows were listed", keys, hits)
		}
	}
}

var zeros = make([]byte, 70)

func randomBatch(random *rand.Rand, schema column.Schema, dictionary uint64) *column.Batch {
	b := column.NewBatch(schema)
	b.Len = 100
	for c, v := range b.Columns {
		v.Resize(b.Len)
		v.Data, v.Dictionary = []byte("abcdefgh")[dictionary:][:4], dictionary
		for row := range b.Len {
			switch n := random.Uint32N(4); {
			case c == 3: // far apart
				v.Ints[row] = int64(n) << 62
			case c == 4: // of lengths around those of pieces
				v.Data, v.Dictionary = zeros, 0
				v.Bounds[2*row], v.Bounds[2*row+1] = uint32(len(zeros))-16*n-random.Uint32N(18), uint32(len(zeros))
			case c == 5:
				v.Floats[row] = float64(n) / 4
			case v.Type.InInts():
				v.Ints[row] = 5000 + int64(n)*300
			default:
				v.Bounds[2*row], v.Bounds[2*row+1] = n, n+1
			}
			if random.IntN(20) == 0 {
				v.SetNull(row)
			}
		}
	}
	return b
}

func spell(b *column.Batch, keys []int, row int) (key string) {
	for _, c := range keys {
		switch v := b.Columns[c]; {
		case v.IsNull(row):
			key += "-"
		case v.Type.Kind == column.Float:
			key += fmt.Sprint(v.Floats[row])
		case v.Type.InInts():
			key += fmt.Sprint(v.Ints[row], ",")
		default:
			key += string(v.Bytes(row)) + ","
		}
	}
	return key
}
