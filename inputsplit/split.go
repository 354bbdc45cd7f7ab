package inputsplit

import (
	"cmp"
	"slices"
	"sort"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/source"
)

// A Split is the input of one task.
type Split struct {
	Pieces []Piece

	// Hosts and Racks hold most of the bytes, best first. They are empty if the
	// store does not say where its data is.
	Hosts, Racks []string
}

// A Piece is a byte range of a file. Its Blocks are only those that it touches.
type Piece struct {
	File
	Offset, Length int64
}

// Size returns the number of stored bytes in the split.
func (s Split) Size() int64 {
	var size int64
	for _, p := range s.Pieces {
		size += p.Length
	}
	return size
}

func splittable(file File) bool {
	codec := compress.BySuffix(file.Path)
	return codec == nil || codec.Splittable
}

// newSplit takes pieces that still have all their files' blocks.
func newSplit(pieces ...Piece) Split {
	for i, p := range pieces {
		pieces[i].Blocks = p.touchedBlocks()
	}
	s := Split{Pieces: pieces}
	s.Hosts = s.bestPlaces(func(r source.Replica) string { return r.Host })
	s.Racks = s.bestPlaces(func(r source.Replica) string { return r.Rack })
	return s
}

func (p Piece) touchedBlocks() []source.Block {
	blocks := p.Blocks
	from := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset+blocks[i].Length > p.Offset })
	to := sort.Search(len(blocks), func(i int) bool { return blocks[i].Offset >= p.Offset+p.Length })
	return blocks[from:max(from, to):max(from, to)]
}

// bestPlaces returns the places that hold all of the split. If those are fewer
// than three, it adds the next best that hold at least half as much as the best.
func (s Split) bestPlaces(placeOf func(source.Replica) string) []string {
	var places []string
	held := map[string]int64{}
	for _, p := range s.Pieces {
		for _, block := range p.Blocks {
			shared := min(block.Offset+block.Length, p.Offset+p.Length) - max(block.Offset, p.Offset)
			for i, replica := range block.Replicas {
				place := placeOf(replica)
				if place == "" || slices.ContainsFunc(block.Replicas[:i], func(r source.Replica) bool { return placeOf(r) == place }) {
					continue
				}
				if _, seen := held[place]; !seen {
					places = append(places, place)
				}
				held[place] += shared
			}
		}
	}
	slices.SortStableFunc(places, func(a, b string) int { return cmp.Compare(held[b], held[a]) })
	size := s.Size()
	for i, place := range places {
		if held[place] < size && (i >= 3 || 2*held[place] < held[places[0]]) {
			return places[:i]
		}
	}
	return places
}
