package inputsplit

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/readahead"
)

// PlanOptions adjust [Plan]. The zero value is ready to use.
type PlanOptions struct {
	// Size is the most stored bytes in a split, unless it is one file that
	// cannot be cut. If 0, it follows from the input and Parallelism.
	Size int64

	// Parallelism is how many tasks run at once: by default, one for each core.
	Parallelism int

	// Distant says that tasks will run on other hosts, where each costs more and
	// leaves a file that every reducer must fetch from. So splits are fewer.
	Distant bool

	// WholeFiles is for formats that cannot be read from the middle.
	WholeFiles bool

	// AnyOrder lets small files be packed by host. Otherwise the splits, in
	// order, are the input in order.
	AnyOrder bool
}

// Costs are in bytes of plain text.
const (
	splitsPerCore = 4 // so that the cores finish together
	smallestSplit = 2 << 20
	largestSplit  = 128 << 20
	openingCost   = 128 << 10

	// largeBlock is the size from which reading a block on its own host gains
	// more than a task costs.
	largeBlock = 32 << 20
)

// Plan divides files into splits of about equal work, which cover each byte
// once. It cuts at block boundaries and within blocks, and packs small files and
// small blocks together. A compressed file stays whole unless it is bzip2.
func Plan(files []File, opts PlanOptions) []Split {
	p := planner{opts: opts, capacity: opts.Size}
	if opts.Size <= 0 {
		var total int64
		for _, file := range files {
			total += p.cost(Piece{File: file, Length: file.Size})
		}
		cores := int64(cmp.Or(max(opts.Parallelism, 0), runtime.GOMAXPROCS(0)))
		p.capacity = grainOf(files, opts).capacity(total, cores)
	}
	var units []unit
	for _, file := range files {
		units = p.appendUnits(units, file)
	}
	pack := p.pack
	if opts.AnyOrder {
		pack = p.packByHost
	}
	var splits []Split
	for _, b := range pack(units) {
		splits = append(splits, b.split())
	}
	return splits
}

// A grain says how finely it pays to divide work, given what a task costs to start.
type grain struct {
	perCore int64 // below this, a split is worth making only for a core that has none
	least   int64 // and below this, not even then
}

var (
	nearby = grain{smallestSplit, smallestSplit}

	// An object store takes about as long to answer as 32 MB do to parse.
	objects = grain{32 << 20, smallestSplit}

	distant = grain{largestSplit, largeBlock}
)

func grainOf(files []File, opts PlanOptions) grain {
	switch {
	case opts.Distant:
		return distant
	case slices.ContainsFunc(files, func(f File) bool { return readahead.IsObject(f.URL, f.File) }):
		return objects
	}
	return nearby
}

// capacity returns the cost that fills a split: small enough that each core gets
// several, as far as the grain allows.
func (g grain) capacity(total, cores int64) int64 {
	share := ceilDiv(total, cores)
	capacity := min(max(ceilDiv(share, splitsPerCore), min(share, g.perCore), g.least), largestSplit)
	// Where splits are few, a last round that leaves cores idle is a large part of the time.
	// But distant tasks would lose more by the cutting of blocks.
	if count := ceilDiv(total, capacity); count > cores && count < 4*splitsPerCore*cores && g != distant {
		return ceilDiv(total, ceilDiv(count, cores)*cores)
	}
	return capacity
}

func ceilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }

type planner struct {
	opts     PlanOptions
	capacity int64 // the cost that fills a split
}

// A unit is a piece that will not be cut further.
type unit struct {
	Piece
	cost int64
}

// cost estimates the work in a piece. A size that the user gave is taken to mean
// stored bytes and nothing else.
func (p planner) cost(piece Piece) int64 {
	cost := piece.Length
	if p.opts.Size > 0 {
		return cost
	}
	if codec := compress.BySuffix(piece.Path); codec != nil {
		cost *= codec.Cost
	}
	if piece.Offset == 0 {
		cost += openingCost
	}
	return cost
}

// appendUnits cuts file at its blocks, and each block into equal parts that fit.
func (p planner) appendUnits(units []unit, file File) []unit {
	if whole := (Piece{File: file, Length: file.Size}); p.opts.WholeFiles || !splittable(file) || file.Size == 0 {
		return append(units, unit{whole, p.cost(whole)})
	}
	for _, block := range blocksOf(file) {
		cost := p.cost(block)
		parts := ceilDiv(cost, p.capacity)
		if parts > 1 || len(file.Blocks) > 0 && block.Length >= largeBlock {
			cost = p.capacity + 1 // so that nothing joins it
		}
		for ; parts > 0; parts-- {
			part := block
			part.Length = ceilDiv(block.Length, parts)
			units = append(units, unit{part, cost})
			block.Offset += part.Length
			block.Length -= part.Length
		}
	}
	return units
}

func blocksOf(file File) []Piece {
	var pieces []Piece
	rest := Piece{File: file, Length: file.Size}
	for _, block := range file.Blocks {
		if length := block.Offset - rest.Offset; length > 0 && length < rest.Length {
			pieces = append(pieces, Piece{File: file, Offset: rest.Offset, Length: length})
			rest.Offset, rest.Length = block.Offset, rest.Length-length
		}
	}
	return append(pieces, rest)
}

// A bin is the units of one split.
type bin struct {
	units []unit
	cost  int64
}

// pack puts consecutive units together while they fit.
func (p planner) pack(units []unit) []bin {
	var bins []bin
	for _, u := range units {
		if len(bins) == 0 || bins[len(bins)-1].cost+u.cost > p.capacity {
			bins = append(bins, bin{})
		}
		last := &bins[len(bins)-1]
		last.units, last.cost = append(last.units, u), last.cost+u.cost
	}
	return bins
}

// packByHost gives each unit to the least loaded host that has it, and packs each
// host's units. Bins that stay under half full are then packed across hosts.
func (p planner) packByHost(units []unit) []bin {
	unitsOf, load := map[string][]unit{}, map[string]int64{}
	for _, u := range units {
		var host string
		if hosts := newSplit(u.Piece).Hosts; len(hosts) > 0 {
			host = slices.MinFunc(hosts, func(a, b string) int { return cmp.Compare(load[a], load[b]) })
		}
		unitsOf[host] = append(unitsOf[host], u)
		load[host] += u.cost
	}
	var bins []bin
	var leftovers []unit
	for _, host := range slices.Sorted(maps.Keys(unitsOf)) {
		for _, b := range p.pack(unitsOf[host]) {
			if b.cost < p.capacity/2 {
				leftovers = append(leftovers, b.units...)
			} else {
				bins = append(bins, b)
			}
		}
	}
	return append(bins, p.pack(leftovers)...)
}

// split joins the units that follow each other in one file.
func (b bin) split() Split {
	pieces := []Piece{b.units[0].Piece}
	for _, u := range b.units[1:] {
		if last := &pieces[len(pieces)-1]; u.Offset > 0 && last.Offset+last.Length == u.Offset && last.URL == u.URL {
			last.Length += u.Length
		} else {
			pieces = append(pieces, u.Piece)
		}
	}
	return newSplit(pieces...)
}
