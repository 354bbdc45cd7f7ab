package scan

// Slack is how many bytes [Set.Join] may read past a text or a lead.
const Slack = 32

// Cells are a column of texts for [Set.Join].
type Cells struct {
	// Leads holds what comes before a text, and what stands for a null. Each must
	// have Slack bytes of spare capacity.
	Leads [2][]byte

	// Bounds has a start and an end in Data for each row, and Nulls an entry. If
	// Bounds is nil, every cell is left to the caller.
	Data   []byte
	Bounds []uint32
	Nulls  []bool

	// Closed puts a double quote after each text.
	Closed bool

	// Checked leaves a text to the caller if it is empty or holds a member of the set.
	Checked bool
}

// Join appends cells row by row, from the given one on, and returns the first that it
// has not. It stops at the end of the rows, at a cell that is left to the caller, and
// near the end of the capacity of dst or of a Data. Without AVX2 it stops at once.
func (s *Set) Join(dst []byte, columns []Cells, row, column, rows int) (_ []byte, nextRow, nextColumn int) {
	if !hasVectors || row >= rows || columns[column].Bounds == nil {
		return dst, row, column
	}
	written, row, column := joinVectors(&s.nibbles, dst[len(dst):cap(dst)], columns, row, column, rows)
	return dst[:len(dst)+written], row, column
}
