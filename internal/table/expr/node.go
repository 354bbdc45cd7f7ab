package expr

import (
	"math"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/simd"
)

// maxText is how much text a vector's bounds can reach.
const maxText = math.MaxUint32

// A kernel computes n.out, or points n.result at some other vector.
type kernel func(n *node)

// A picker writes the rows in which v passes a test, nulls aside, to dst, which
// is as long as rows, and returns how many there are.
type picker func(v *column.Vector, rows, dst []uint32) int

// A mode says what is done before a kernel runs.
type mode uint8

const (
	strict  mode = iota // the arguments are computed, and out is sized and null where any of them is
	lenient             // the same, but out has no nulls yet
	lazy                // out is sized, and the kernel evaluates what it needs
)

// A node is an Expr's state in one task. Its vectors have a value for each of
// rows, which are rising places in the batch.
type node struct {
	*Expr
	ev   *Evaluator
	kids []*node

	// forgiven says that the node is inside a try, so nobody will ask why a row failed.
	forgiven bool

	sole  int    // the column of texts that it alone depends on
	memo  *memo  // or nil
	share *share // or nil

	rows        []uint32
	in          []*column.Vector
	out, result *column.Vector

	selection             column.Selection
	repetition            column.Repetition // of a constant
	picks, passed, unused []uint32
	clock                 *spelling.Zone
	own                   kernel // see perTask
}

func (ev *Evaluator) newNode(e *Expr, forgiven bool) *node {
	n := &node{Expr: e, ev: ev, forgiven: forgiven, share: ev.team.shareOf(e), in: make([]*column.Vector, len(e.args))}
	if e.run != nil {
		n.out = column.NewVector(e.Type)
	}
	for _, arg := range e.args {
		n.kids = append(n.kids, ev.newNode(arg, forgiven || e.op == "try"))
	}
	if ev.team.room != nil {
		n.findSoleColumn()
	}
	return n
}

func (n *node) eval(rows []uint32) *column.Vector {
	switch {
	case n.value != nil:
		return n.repetition.Of(n.value, len(rows))
	case n.op == opColumn:
		return n.valuesAt(n.ev.batch.Columns[n.index], rows)
	case n.share != nil:
		return n.share.eval(n, rows)
	}
	return n.recallOrCompute(rows)
}

// valuesAt is for a vector of all the batch's rows.
func (n *node) valuesAt(all *column.Vector, rows []uint32) *column.Vector {
	if len(rows) == n.ev.batch.Len {
		return all
	}
	return n.selection.Of(all, rows)
}

func (n *node) recallOrCompute(rows []uint32) *column.Vector {
	if n.memo != nil {
		if known := n.memo.recall(n, rows); known != nil {
			return known
		}
	}
	return n.compute(rows)
}

func (n *node) compute(rows []uint32) *column.Vector {
	n.rows, n.result = rows, n.out
	n.out.Resize(len(rows))
	if n.mode != lazy {
		for i, kid := range n.kids {
			if n.in[i] = kid.eval(rows); n.mode == strict {
				addNulls(n.out, n.in[i])
			}
		}
	}
	n.run(n)
	return n.result
}

// filter returns those of rows for which a condition is true.
func (n *node) filter(rows []uint32) []uint32 {
	n.passed = reuse.Slice(n.passed, len(rows))
	switch {
	case n.op == "and":
		return n.kids[1].filter(n.kids[0].filter(rows))
	case n.op == "or":
		first := n.kids[0].filter(rows)
		n.unused = n.ev.without(reuse.Slice(n.unused, len(rows)), rows, first)
		return merge(n.passed, first, n.kids[1].filter(n.unused))
	case n.pick != nil && stored(n.args[0]).op == opColumn:
		v := n.ev.batch.Columns[stored(n.args[0]).index]
		passed := n.passed[:n.pick(v, rows, n.passed)]
		if len(v.Nulls) == 0 {
			return passed
		}
		count := 0
		for _, row := range passed {
			passed[count] = row
			count += bit(!v.Nulls[row])
		}
		return passed[:count]
	}
	v, passed, done, count := n.eval(rows), n.passed, 0, 0
	if len(rows) == n.ev.batch.Len && len(v.Nulls) == 0 {
		done, count = simd.Select(passed, rows, v.Ints, 0, simd.Less|simd.Greater)
	}
	for i := done; i < len(rows); i++ {
		passed[count] = rows[i]
		count += bit(v.Ints[i] != 0) & bit(!v.IsNull(i))
	}
	return passed[:count]
}

// stored looks through casts that change no value.
func stored(e *Expr) *Expr {
	for e.op == opRetag {
		e = e.args[0]
	}
	return e
}

// fail makes value i null and reports its row. A value that is null already was
// computed from filler, so it cannot fail.
func (n *node) fail(i int, cause error) {
	if !n.out.IsNull(i) {
		n.out.SetNull(i)
		n.report(i, cause)
	}
}

func (n *node) report(i int, cause error) {
	n.ev.failures = append(n.ev.failures, Failure{int(n.rows[i]), n, i, cause})
}

// jobZone returns this node's own cache of the job's time zone.
func (n *node) jobZone() *spelling.Zone {
	if n.clock == nil {
		n.clock = spelling.NewZone(n.zone)
	}
	return n.clock
}

// perTask makes a kernel that has buffers of its own, anew for each task.
func perTask(newKernel func() kernel) kernel {
	return func(n *node) {
		if n.own == nil {
			n.own = newKernel()
		}
		n.own(n)
	}
}

// eachRow calls f for each value that is not null yet.
func (n *node) eachRow(f func(i int)) {
	for i := range n.out.Len {
		if !n.out.IsNull(i) {
			f(i)
		}
	}
}

// writeText fills out with the text that f appends for each value that is not null.
func (n *node) writeText(f func(dst []byte, i int) []byte) {
	data, bounds := n.out.Data[:0], n.out.Bounds
	for i := range n.out.Len {
		start := len(data)
		if !n.out.IsNull(i) {
			if data = f(data, i); len(data) > maxText {
				data = data[:start]
				n.fail(i, errTooLong)
			}
		}
		bounds[2*i], bounds[2*i+1] = uint32(start), uint32(len(data))
	}
	n.out.Data = data
}

// viewText fills out with the part of the first argument's text that f gives the ends of.
func (n *node) viewText(f func(text []byte, i int) (start, end int)) {
	in, bounds := n.in[0], n.out.Bounds
	n.out.Data = in.Data
	for i := range n.out.Len {
		var start, end int
		if !n.out.IsNull(i) {
			start, end = f(in.Bytes(i), i)
		}
		bounds[2*i], bounds[2*i+1] = in.Bounds[2*i]+uint32(start), in.Bounds[2*i]+uint32(end)
	}
}

// writeLists fills out with lists of the elements that f appends for each value that is not null.
func (n *node) writeLists(f func(elements *column.Vector, i int)) {
	elements := n.out.Children[0]
	elements.Reset()
	for i := range n.out.Len {
		if n.out.Bounds[2*i] = uint32(elements.Len); !n.out.IsNull(i) {
			f(elements, i)
		}
		n.out.Bounds[2*i+1] = uint32(elements.Len)
	}
}

// addNulls makes dst null wherever src is.
func addNulls(dst, src *column.Vector) {
	if len(dst.Nulls) == 0 {
		dst.Nulls = append(dst.Nulls, src.Nulls...)
		return
	}
	simd.Or(dst.Nulls, src.Nulls)
}

// without writes to dst, which may be rows, those of rows that are not in its subset taken.
func (ev *Evaluator) without(dst, rows, taken []uint32) []uint32 {
	// With marks no step waits for the one before, as it would in a merge.
	ev.kept = reuse.Slice(ev.kept, ev.batch.Len)
	kept, count := ev.kept, 0
	for _, row := range rows {
		kept[row] = 1
	}
	for _, row := range taken {
		kept[row] = 0
	}
	for _, row := range rows {
		dst[count] = row
		count += int(kept[row])
	}
	return dst[:count]
}

// merge writes two rising lists of rows to dst as one.
func merge(dst, a, b []uint32) []uint32 {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		dst[i+j] = min(a[i], b[j])
		first := bit(a[i] < b[j])
		i, j = i+first, j+1-first
	}
	return append(append(dst[:i+j], a[i:]...), b[j:]...)
}

// bit compiles to no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func truth(b bool) int64 { return int64(bit(b)) }
