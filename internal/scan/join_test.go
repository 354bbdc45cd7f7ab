package scan

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/rddbatch/rddbatch/internal/memory/memorytest"
)

// Each buffer ends at a guard page, and the output's is sometimes too short.
func TestJoinMovesCellsUpToOneThatIsTheCallers(t *testing.T) {
	random, set := rand.New(rand.NewPCG(5, 6)), NewSet(',', 0xff)
	text := func(n, oneIn int) []byte {
		text := make([]byte, n)
		for i := range text {
			if text[i] = byte('a' + random.IntN(26)); random.IntN(oneIn) == 0 {
				text[i] = ",\xff"[random.IntN(2)]
			}
		}
		return text
	}
	const rows, width, size = 5, 3, 400
	var rooms [3*width + 1][]byte
	for i := range rooms {
		rooms[i] = memorytest.Guarded(t, 4000)
	}
	for range 5000 {
		columns := make([]Cells, 1+random.IntN(width))
		for c := range columns {
			cells := Cells{Data: memorytest.Last(rooms[3*c], text(size, 600)), Closed: random.IntN(2) == 0, Checked: random.IntN(2) == 0}
			for i := range cells.Leads {
				n := random.IntN(70)
				cells.Leads[i] = memorytest.Last(rooms[3*c+1+i], text(n+Slack, 9))[:n]
			}
			for range rows {
				start := random.Uint32N(size - 100)
				cells.Bounds, cells.Nulls = append(cells.Bounds, start, start+random.Uint32N(101)), append(cells.Nulls, random.IntN(5) == 0)
			}
			if columns[c] = cells; random.IntN(20) == 0 {
				columns[c].Bounds = nil
			}
		}
		room, at := 1+random.IntN(3000), random.IntN(rows*len(columns))
		got, row, column := set.Join(memorytest.Last(rooms[3*width], make([]byte, room))[:1], columns, at/len(columns), at%len(columns), rows)

		want := []byte{0}
		for ; hasVectors && at < rows*len(columns); at++ {
			cell, ok := spellCell(set, &columns[at%len(columns)], at/len(columns), room-len(want))
			if !ok {
				break
			}
			want = append(want, cell...)
		}
		if !bytes.Equal(got, want) || row*len(columns)+column != at {
			t.Fatalf("got %q up to cell %d, want %q up to %d", got, row*len(columns)+column, want, at)
		}
	}
}

func spellCell(set *Set, cells *Cells, row, room int) (_ []byte, ok bool) {
	if cells.Bounds == nil {
		return nil, false
	}
	if cells.Nulls[row] {
		return cells.Leads[1], len(cells.Leads[1])+Slack < room
	}
	text := cells.Data[cells.Bounds[2*row]:cells.Bounds[2*row+1]]
	cell := append(bytes.Clone(cells.Leads[0]), text...)
	if len(cell)+Slack >= room || cap(text) < len(text)+Slack || cells.Checked && (len(text) == 0 || len(set.Positions(nil, text)) > 0) {
		return nil, false
	}
	if cells.Closed {
		cell = append(cell, '"')
	}
	return cell, true
}
