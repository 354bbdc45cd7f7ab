package tabular

import "github.com/rddbatch/rddbatch/internal/column"

// A Sieve offers a format to filter the rows itself, so that it need not decode
// the rest of those that fail. It serves one call of Read.
type Sieve struct {
	// Tests must all be passed by a wanted row.
	Tests []Test

	// Bounds follow from the tests. Rows that are skipped by them count as dropped.
	Bounds []Bound

	// Spare says which of the request's columns only the tests need. If the offer is
	// taken, their vectors hold nothing.
	Spare []bool

	// Taken is set before the first batch by a format that takes the offer. It must
	// then still report every bad row.
	Taken bool

	// Dropped counts the rows that the format has filtered out.
	Dropped int64
}

// A Test is a condition that cannot fail, and judges a row by its values alone.
type Test struct {
	Columns []int // in Request.Columns

	// Select is given just those columns. It returns the rising rows that pass, which
	// are valid until its next call.
	Select func(*column.Batch) []uint32

	// Optional says that rows which fail do no harm, so the test is only for where it saves time.
	// Such a test may grow stricter from call to call, and its earlier verdicts still serve.
	Optional bool
}
