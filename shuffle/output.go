package shuffle

import (
	"io"
	"sync"
)

// An Output is all that one writer wrote. Any number of readers may read it at
// once. It holds memory or disk space until it is freed.
type Output struct {
	runs    []*run
	records int64
	bytes   int64
	sizes   []int64
	disk    *Disk

	partitions, perLane int // the latter is 0 unless it can be freed in parts

	mu        sync.Mutex
	finished  map[int]bool // partitions
	droppable bool
	dropped   bool
	holds     int
}

// Records returns the number of records that it holds, in all partitions.
func (o *Output) Records() int64 { return o.records }

// Bytes returns the size of those records, before any compression. It is 0 for
// an imported output.
func (o *Output) Bytes() int64 { return o.bytes }

// Sizes returns the bytes in each partition. It is nil for over 1,024 partitions, and for an imported output.
func (o *Output) Sizes() []int64 { return o.sizes }

// mostSized keeps an output's sizes to 8 KB, as they are outside the budget.
const mostSized = 1024

// Free discards the output. A reader that is still at work gets a [LostError].
func (o *Output) Free() {
	for _, r := range o.runs {
		r.free()
	}
}

// Finish says that a partition will not be read again, so that its memory may be
// freed; see [Spec.Lanes]. A reader that comes after all may get a [LostError].
func (o *Output) Finish(partition int) {
	if o.perLane > 0 && o.finishesLane(partition) {
		for _, r := range o.runs {
			r.discard(partition / o.perLane)
		}
	}
}

func (o *Output) finishesLane(partition int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.finished == nil {
		o.finished = map[int]bool{}
	}
	o.finished[partition] = true
	first := partition - partition%o.perLane
	for p := first; p < min(first+o.perLane, o.partitions); p++ {
		if !o.finished[p] {
			return false
		}
	}
	return true
}

// Spill moves the output to the disk now.
func (o *Output) Spill() {
	for _, r := range o.runs {
		r.evict(o.disk, o.drop)
	}
}

// Hold keeps a droppable output from being dropped until release is called. It
// reports false if it is too late.
func (o *Output) Hold() (release func(), ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped {
		return nil, false
	}
	o.holds++
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.holds--
	}, true
}

// drop reports whether an evicted run may be forgotten, and notes that it was.
func (o *Output) drop() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.dropped = o.dropped || o.droppable && o.holds == 0
	return o.dropped
}

// A Manifest is the plain data with which another process reads an exported
// output.
type Manifest struct {
	Buckets int
	Records int64
	Runs    []ManifestRun
}

// A ManifestRun describes one run of an exported output.
type ManifestRun struct {
	Size          int64
	LargestRecord int
	Omitted       map[int][]omission
}

// Export writes the output as one file: its runs, end to end.
func (o *Output) Export(w io.Writer) (Manifest, error) {
	m := Manifest{Records: o.records}
	for _, r := range o.runs {
		size, err := r.writeTo(w)
		if err != nil {
			return Manifest{}, err
		}
		m.Buckets = r.buckets
		m.Runs = append(m.Runs, ManifestRun{size, r.largest, r.omitted})
	}
	return m, nil
}

// Import returns an output that reads an exported file by range.
func Import(file io.ReaderAt, m Manifest) *Output {
	o := &Output{records: m.Records}
	var start int64
	for _, r := range m.Runs {
		o.runs = append(o.runs, &run{buckets: m.Buckets, largest: r.LargestRecord, omitted: r.Omitted, stored: io.NewSectionReader(file, start, r.Size)})
		start += r.Size
	}
	return o
}
