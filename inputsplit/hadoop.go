package inputsplit

import (
	"cmp"
	"slices"
)

// HadoopOptions are the job properties that [PlanAsHadoop] follows.
type HadoopOptions struct {
	// Maps is mapreduce.job.maps, the number of splits to aim for.
	Maps int

	// MinSize is mapreduce.input.fileinputformat.split.minsize.
	MinSize int64

	// BlockSize stands in for files whose store has none. The default is 32 MiB.
	BlockSize int64

	// WholeFiles is for formats that cannot be read from the middle.
	WholeFiles bool
}

// PlanAsHadoop returns the splits that Hadoop Streaming makes, in the order of
// its map tasks: largest first. Each has one piece, and an empty file has one.
func PlanAsHadoop(files []File, opts HadoopOptions) []Split {
	const slop = 1.1 // the last split of a file may be this much larger
	var total int64
	for _, file := range files {
		total += file.Size
	}
	goal := total / int64(max(opts.Maps, 1))
	var splits []Split
	for _, file := range files {
		size := max(1, opts.MinSize, min(goal, cmp.Or(file.BlockSize, opts.BlockSize, 32<<20)))
		rest := Piece{File: file, Length: file.Size}
		for !opts.WholeFiles && splittable(file) && float64(rest.Length)/float64(size) > slop {
			splits = append(splits, newSplit(Piece{File: file, Offset: rest.Offset, Length: size}))
			rest.Offset += size
			rest.Length -= size
		}
		splits = append(splits, newSplit(rest))
	}
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(b.Size(), a.Size()) })
	return splits
}
