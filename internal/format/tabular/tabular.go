// Package tabular says what a file format with rows and columns offers, so that
// job files, peek, compact and the rdd library treat all of them alike.
package tabular

import (
	"context"
	"errors"
	"io"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/source"
)

// A Format reads and writes one kind of file, with options that are already set.
// Its errors name the file, and those that a retry cannot cure are permanent.
type Format interface {
	// Columns looks at the start or the footer of a file, and returns its columns
	// in their order. Those of a text format have an Undeclared type.
	Columns(ctx context.Context, store source.Store, file source.File) (column.Schema, error)

	// Splittable reports whether a file can be read by byte ranges.
	Splittable(file source.File) bool

	// Read calls yield with the rows that a byte range owns, until it returns false.
	Read(ctx context.Context, r Request, yield func(*column.Batch) bool) (Seam, error)

	// Locate calls found for each of the rising positions that Read gave, with the
	// row's line, or its number if the format has no lines, and its text, if any.
	Locate(ctx context.Context, store source.Store, file source.File, positions []int64, found func(line int64, text []byte)) error

	// NewWriter starts a file.
	NewWriter(ctx context.Context, w io.Writer, schema column.Schema) (Writer, error)
}

// A ValueFormat can also read rows that come one by one, such as messages.
type ValueFormat interface {
	// ReadValues is like Read, with each value for one row. A null gives a row of
	// nulls. A row's position is its index in the vector that was last taken. The
	// request names no file, and must have BadRow.
	ReadValues(ctx context.Context, r Request, values iter.Seq[*column.Vector], yield func(*column.Batch) bool) error
}

// A Request says what to read.
type Request struct {
	Store          source.Store
	File           source.File
	Offset, Length int64

	// CoreShare, if set, is how many bytes of the input fall to one core. A format may then
	// divide a larger unit among ranges, so it must be the same for all ranges of a file.
	CoreShare int64

	// Columns are the columns wanted, with their types. They are matched by name,
	// and there may be none.
	Columns column.Schema

	// Present, if set, has an entry for each of Columns, which Read sets once it
	// has met that column. One that the file lacks is read as nulls, except by a
	// format with a header line, to which that is an error.
	Present []bool

	// AllColumns, if set, names all that the file is taken to have. For a format whose
	// rows each name their columns, any other is then [ErrOtherColumn].
	AllColumns []string

	// Positions adds a last Int column, whose values Locate turns into lines.
	Positions bool

	// Bounds may spare reading parts of the file that no wanted row is in. The
	// caller still filters the rows.
	Bounds []Bound

	// Top, if it has Rows, may spare reading parts of the file too.
	Top Top

	// Sieve, if set, may spare decoding the rows that are not wanted.
	Sieve *Sieve

	// OnlyExtremes says that nothing is wanted but the number of rows, and each column's
	// least and greatest value. A format may give any rows that agree in those.
	OnlyExtremes bool

	// BadRow hears of each row that is left out because a wanted column cannot be
	// read. An error from it ends the reading. If it is nil, any such row is an
	// error that names its line.
	BadRow func(position int64, reason error) error

	// Exact says that a row starts at Offset and another at Offset+Length, so
	// that nothing needs to be guessed.
	Exact bool
}

// ErrOtherColumn reports a column that is not among a request's AllColumns.
var ErrOtherColumn = errors.New("a row has a column that the first rows lack")

// A Bound says that in every wanted row a column is not null, and lies between
// two values, both included.
type Bound struct {
	Column int // in Request.Columns

	// Limits holds the least and the greatest value. A null is no limit.
	Limits *column.Vector
}

// A Top says that a row is not wanted if so many others of the file come before it in the
// order of a column, in which nulls come last.
type Top struct {
	Column     int // in Request.Columns
	Descending bool
	Rows       int64
}

// A Seam says where the rows of a range started and ended, if the reader had to
// guess the start. The guess was right if the range before it ended there.
type Seam struct {
	Checked    bool // whether the format needs the check at all
	Start, End int64
}

// A Writer writes rows to one file.
type Writer interface {
	Write(batch *column.Batch) error

	// Buffered returns about how many bytes of the file it has yet to pass on.
	Buffered() int64

	// Close ends the file, and leaves the underlying writer open.
	Close() error
}

// A Splicer is a [Writer] whose file can take pieces that other writers have encoded.
// They must be of the same format and schema.
type Splicer interface {
	Writer

	// BeginPiece comes before any row, and makes the writer write a piece in place of a file.
	BeginPiece()

	// EndPiece takes the place of Close, and returns what EndSplice needs.
	EndPiece() (summary []byte, err error)

	// Splice adds the next bytes of a piece, after the rows so far.
	Splice(data []byte) error

	// EndSplice follows the last bytes of a piece.
	EndSplice(summary []byte) error
}
