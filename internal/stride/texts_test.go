package stride

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextsStayAsTheyWereCopied(t *testing.T) {
	type row struct {
		_    int
		text string
	}
	var texts Texts
	var got, want []string
	random, total := rand.New(rand.NewPCG(1, 1)), 0
	for range 300 {
		data := make([]byte, random.IntN(1<<random.IntN(12))+1)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		rows, bounds := make([]row, random.IntN(100)), []uint32(nil)
		for range rows {
			start := random.IntN(len(data) + 1)
			end := min(start+random.IntN(1<<random.IntN(10)), len(data))
			bounds, want, total = append(bounds, uint32(start), uint32(end)), append(want, string(data[start:end])), total+end-start
		}
		texts.Fill(Of(rows).Field(8), data, bounds)
		for _, r := range rows {
			got = append(got, r.text)
		}
		clone := texts.Clone(data[:random.IntN(min(len(data), 40))])
		if clone == nil || string(clone) != string(data[:len(clone)]) || cap(clone) != len(clone) {
			t.Fatalf("the clone of %x is %x, with room for %d", data[:len(clone)], clone, cap(clone))
		}
		clear(clone)
		clear(data)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		t.Error("some text has changed")
	}
	if n := texts.Allocated(); n < int64(total) || n > int64(total)*5/4 {
		t.Errorf("%d bytes of texts took %d", total, n)
	}
}
