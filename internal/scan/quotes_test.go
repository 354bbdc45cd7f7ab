package scan

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestHidingQuotesAgreesWithAWalk(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	fields := []string{"", "a", "bare text", `""`, `"a,b"`, "\"a\nb\"", `"` + strings.Repeat(",", 200) + `"`, `"say ""a"""`}
	seen := map[[2]bool]bool{}
	for range 2000 {
		var data []byte
		kinds := len(fields) - random.IntN(2)
		for range random.IntN(80) {
			data = append(append(data, fields[random.IntN(kinds)]...), []string{",", "\n", "\r\n"}[random.IntN(3)]...)
		}
		if len(data) > 0 && random.IntN(2) == 0 {
			data[random.IntN(len(data))] = `"a`[random.IntN(2)]
		}
		data = append(data, '\n')

		var marks, ends, seconds []uint32
		inside, regular := false, true
		for i, b := range data {
			switch {
			case b == '"' && inside:
				regular = regular && strings.IndexByte("\",\n\r", data[i+1]) >= 0
			case b == '"' && i > 0 && data[i-1] == '"':
				seconds = append(seconds, uint32(i))
			case b == '"':
				regular = regular && (i == 0 || data[i-1] == ',' || data[i-1] == '\n')
			case b == '\n' && !inside:
				marks, ends = append(marks, uint32(i)), append(ends, uint32(i))
			case b == ',' && !inside:
				marks = append(marks, uint32(i))
			}
			inside = inside != (b == '"')
		}

		mask := func(members ...byte) Mask { return NewSet(members...).Mask(nil, data) }
		q := Quoted{Quotes: mask('"'), Marks: mask(',', '\n'), Ends: mask('\n'), Stops: mask('\r')}
		gotDoubled, gotRegular := q.Hide()
		if gotRegular != regular || gotDoubled != (seconds != nil) ||
			!slices.Equal(q.Marks.Indexes(nil), marks) || !slices.Equal(q.Ends.Indexes(nil), ends) || !slices.Equal(q.Quotes.Indexes(nil), seconds) {
			t.Fatalf("wrong for %q", data)
		}
		seen[[2]bool{gotDoubled, regular}] = true
	}
	if len(seen) != 4 {
		t.Errorf("only these outcomes were met: %v", seen)
	}
}
