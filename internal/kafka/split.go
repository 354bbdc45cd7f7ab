package kafka

const (
	splitsPerCore = 4       // so that the cores finish together
	smallestSplit = 8 << 20 // which pays for a task's connections
	largestSplit  = 128 << 20
)

// Split cuts ranges into pieces of about the given size, in order, and leaves out
// the empty ones. A size of 0 suits the given number of cores.
func Split(ranges []Range, size int64, cores int) (pieces []Range) {
	if size <= 0 {
		for _, r := range ranges {
			size += r.Bytes
		}
		size = min(max(size/int64(splitsPerCore*cores), smallestSplit), largestSplit)
	}
	for _, rest := range ranges {
		for left := min(1+rest.Bytes/size, rest.End-rest.Start); left > 0; left-- {
			piece := rest
			piece.End, piece.Bytes = rest.Start+(rest.End-rest.Start)/left, rest.Bytes/left
			rest.Start, rest.Bytes = piece.End, rest.Bytes-piece.Bytes
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// Hosts returns where the range is cheap to read.
func (r Range) Hosts() []string {
	if r.Leader == "" {
		return nil
	}
	return []string{r.Leader}
}
