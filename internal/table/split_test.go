package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
)

func TestASplitterGroupsRowsAsAMapWould(t *testing.T) {
	const most = 16
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var schema column.Schema
		var keys []int
		for c := range 1 + random.IntN(2) {
			kind := []column.Kind{column.Int, column.String, column.Float}[random.IntN(3)]
			schema, keys = append(schema, column.Field{Type: column.Of(kind)}), append(keys, c)
		}
		values, step, start := 1+random.IntN(18/len(keys)/len(keys)), int64(1)<<random.IntN(40), strings.Repeat("x", random.IntN(80))
		s, numbers := NewSplitter(schema, keys, most), map[[2]int]int{}
		for range 4 {
			b, want := column.NewBatch(schema), make([][]uint32, len(numbers))
			for rows := random.IntN(100); b.Len < rows; b.Len++ {
				var key [2]int
				for c, v := range b.Columns {
					switch key[c] = random.IntN(values); {
					case key[c] == 2:
						v.AppendNull()
					case v.Type.Kind == column.Int:
						v.AppendInt(int64(key[c]) * step)
					case v.Type.Kind == column.Float:
						v.AppendFloat(float64(key[c]))
					default:
						v.AppendBytes(fmt.Append(nil, start, key[c]))
					}
				}
				if _, known := numbers[key]; !known {
					numbers[key], want = len(numbers), append(want, nil)
				}
				want[numbers[key]] = append(want[numbers[key]], uint32(b.Len))
			}
			got, fit := s.Split(b)
			if fit != (len(want) <= most) || fit && !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%v: got %v, %v; want %v", schema, got, fit, want)
			}
			if !fit {
				break
			}
		}
	}
}
