package shuffle

import "slices"

// With returns a reader of r's records and those that write adds, which come
// after them within a key. r must be unread, of a shuffle with one partition,
// and closed after the new reader is.
func (r *Reader) With(write func(*Writer) error) (*Reader, error) {
	both, err := r.readOwn(r.spec, write)
	if err == nil {
		both.runs, both.origin = slices.Concat(r.runs, both.runs), r
	}
	return both, err
}

// Sort returns a reader of what write writes, sorted by key within r's task.
func (r *Reader) Sort(write func(*Writer) error) (*Reader, error) {
	return r.readOwn(&Spec{Partitions: 1, Buckets: 1, Order: ByKey}, write)
}

func (r *Reader) readOwn(spec *Spec, write func(*Writer) error) (*Reader, error) {
	w := NewWriter(r.ctx, r.disk, spec)
	defer w.Abort()
	if err := write(w); err != nil {
		return nil, err
	}
	output, err := w.Close()
	if err != nil {
		return nil, err
	}
	own := NewReader(r.ctx, r.disk, spec, 0, []*Output{output})
	own.lasting = output
	for i := range own.runs {
		own.runs[i].output = -1 // no map task is to blame for these
	}
	return own, nil
}
