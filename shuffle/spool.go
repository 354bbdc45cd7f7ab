package shuffle

// spoolBytes is how much a spool holds by itself.
const spoolBytes = 256 << 10

// A Spool keeps values so that they can be read many times, such as one side of
// a key in a join. What it cannot hold becomes runs, which spill.
type Spool struct {
	reader *Reader // lends its task and disk
	recent Batch
	writer *Writer
	older  []*Output
	count  int
}

// NewSpool returns an empty spool that belongs to the same task as r.
func (r *Reader) NewSpool() *Spool { return &Spool{reader: r} }

// Len returns the number of values.
func (s *Spool) Len() int { return s.count }

// Add appends a copy of value.
func (s *Spool) Add(value []byte) error {
	s.count++
	if s.recent.Append(value); len(s.recent.Data)+4*len(s.recent.Bounds) < spoolBytes {
		return nil
	}
	if s.writer == nil {
		s.writer = NewWriter(s.reader.ctx, s.reader.disk, Sequence)
	}
	defer s.recent.Reset()
	return s.writer.Write(&s.recent, nil)
}

// Each calls yield with each value in turn, until it returns false.
func (s *Spool) Each(yield func(value []byte) bool) (finished bool, err error) {
	if s.count > s.recent.Len() {
		if finished, err := s.eachOlder(yield); !finished {
			return false, err
		}
	}
	for i := range s.recent.Len() {
		if !yield(s.recent.At(i)) {
			return false, nil
		}
	}
	return true, nil
}

// AtHand returns the values, if the spool holds them all by itself.
func (s *Spool) AtHand() (values *Batch, all bool) { return &s.recent, s.count == s.recent.Len() }

func (s *Spool) eachOlder(yield func(value []byte) bool) (finished bool, err error) {
	if s.writer != nil {
		output, err := s.writer.Close()
		if err != nil {
			return false, err
		}
		s.writer, s.older = nil, append(s.older, output)
	}
	r := NewReader(s.reader.ctx, s.reader.disk, Sequence, 0, s.older)
	defer r.Close()
	for i := range r.runs {
		r.runs[i].output = -1 // no map task is to blame for these
	}
	for r.Next() {
		if !yield(r.Key()) {
			return false, nil
		}
	}
	return r.Err() == nil, r.Err()
}

// Reset empties the spool. It must be called when the spool is no longer needed.
func (s *Spool) Reset() {
	if s.writer != nil {
		s.writer.Abort()
	}
	for _, output := range s.older {
		output.Free()
	}
	s.writer, s.older, s.count = nil, nil, 0
	s.recent.Reset()
}
