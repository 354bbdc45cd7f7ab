package table

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A JoinKind says which rows a join gives.
type JoinKind int

// The kinds of join. A Lookup is a Left join that fails if the right side
// repeats a key.
const (
	Inner JoinKind = iota
	Left
	Full
	Semi
	Anti
	Lookup
)

func (k JoinKind) keepsLoneLeft() bool { return k != Inner && k != Semi }
func (k JoinKind) onlyFilters() bool   { return k == Semi || k == Anti }

// A Side is one of a join's two tables.
type Side int

// The sides.
const (
	NeitherSide Side = iota
	LeftSide
	RightSide
)

// A JoinSpec describes a [Join].
type JoinSpec struct {
	Kind        JoinKind
	Left, Right []int // the key columns of each side; with none, all rows match

	// Broadcast is a side that is likely to fit in memory, so that the other need not
	// move. It changes the order. A Full join ignores it. A Lookup ignores LeftSide,
	// since it must compare all keys of the right.
	Broadcast Side

	// UpTo, if set, has that side computed first, and broadcast only if it has at most so many bytes.
	UpTo int64

	// TooLarge, if set, is what the join fails with if that side does not fit.
	// Otherwise it is only slower.
	TooLarge error

	// Filter, if set, lets whatever computes the other side ask which rows are in vain.
	Filter *KeyFilter

	// Name stands for the right side of a Lookup in errors, and KeyNames for its keys.
	Name     string
	KeyNames []string
}

// Join returns the columns of left, then those of right but for its keys. Semi
// and Anti give only those of left. A key with a null matches nothing. A row that
// only the right side has gives its key in the left's key columns.
//
// With the right side broadcast, the order is that of left. With the left side
// broadcast, pairs come in the order of right, and then single rows in that of left.
// Otherwise keys come in hash order, and the left rows of each as they were. In
// every case the partners of a left row come in the order of right.
func Join(left, right Table, spec JoinSpec) (Table, error) {
	for i, c := range spec.Left {
		if l, r := left.Schema[c], right.Schema[spec.Right[i]]; !l.Type.Equal(r.Type) {
			return Table{}, fmt.Errorf("cannot join %s, of type %s, with %s, of type %s: cast one of them", l.Name, l.Type, r.Name, r.Type)
		}
	}
	switch j := newJoining(left, right, spec); {
	case spec.Broadcast == NeitherSide || spec.Kind == Full || spec.Broadcast == LeftSide && spec.Kind == Lookup:
		return j.shuffled(), nil
	case spec.UpTo > 0:
		return j.measured(), nil
	default:
		return j.inPlace(), nil
	}
}

// inPlace joins the larger side where it is.
func (j *joining) inPlace() Table {
	if j.Broadcast == LeftSide {
		return j.reversed()
	}
	return j.broadcast()
}

// A joining is a join with its encodings.
type joining struct {
	JoinSpec
	left, right Table
	nullsMatch  bool

	schema     column.Schema
	leftRows   carrier
	rightValue rowcode.Layout
}

func newJoining(left, right Table, spec JoinSpec) *joining {
	j := &joining{JoinSpec: spec, left: left, right: right, leftRows: newCarrier(left.Schema, rowcode.Layout{Keys: spec.Left})}
	if spec.Kind == Full { // the key is all that a lone right row has
		j.leftRows.value.Values = allBut(left.Schema, spec.Left)
	}
	if !spec.Kind.onlyFilters() {
		j.rightValue.Values = allBut(right.Schema, spec.Right)
	}
	j.schema = slices.Concat(left.Schema, pick(right.Schema, j.rightValue.Values))
	return j
}

func (j *joining) shuffled() Table {
	spec := shuffleSpec{Name: "join"}
	spec.Write = func(task *rdd.Task, side int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
		return j.write(task, byte(side), batches, w)
	}
	spec.Read = func(_ *rdd.Task, r *shuffle.Reader, yield func(*column.Batch) bool) error {
		out := j.newPairs(yield)
		err := j.match(r, out.add, out.addWhole)
		if err == nil {
			out.flush()
		}
		return err
	}
	return Table{j.schema, rdd.Shuffle(spec, j.right.Rows, j.left.Rows)}
}

// write encodes one side. A row with a null in its key is dropped, unless the
// join keeps it. Then a right row's key gets a mark, so that no left row has it.
func (j *joining) write(task *rdd.Task, side byte, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
	key, value, keepsNulls := j.leftRows.key, j.leftRows.value, j.Kind.keepsLoneLeft()
	if side == shuffle.RightSide {
		key, value, keepsNulls = rowcode.Layout{Keys: j.Right}, j.rightValue, false
	}
	value.Mark = []byte{side}
	keys, values := rowcode.NewEncoder(key), rowcode.NewEncoder(value)
	markedKeys := rowcode.NewEncoder(rowcode.Layout{Keys: key.Keys, Mark: []byte{0}})
	hasNulls := func(b *column.Batch) bool {
		return slices.ContainsFunc(key.Keys, func(c int) bool { return len(b.Columns[c].Nulls) > 0 })
	}
	var selection column.BatchSelection
	var rows []uint32
	for b := range Portions(batches) {
		if !keepsNulls && !j.nullsMatch && hasNulls(b) {
			rows = aggregate.Passing(rows[:0], b, nil, key.Keys)
			if j.Kind == Full {
				lone := selection.Of(b, otherRows(rows, b.Len))
				if err := w.Write(markedKeys.Encode(lone), values.Encode(lone)); err != nil {
					return err
				}
			}
			b = selection.Of(b, rows)
		}
		meterKeys(task, b, key.Keys)
		if err := w.Write(keys.Encode(b), values.Encode(b)); err != nil {
			return err
		}
	}
	return nil
}

// otherRows returns the numbers below n that are not among the rising rows.
func otherRows(rows []uint32, n int) (others []uint32) {
	next := 0
	for _, row := range rows {
		others, next = span(others, next, int(row)), int(row)+1
	}
	return span(others, next, n)
}

// match calls yield with the encoded rows of the result. A missing partner is nil. After
// each key it calls between, which may deal with further ones.
func (j *joining) match(r *shuffle.Reader, yield func(key, left, right []byte) bool, between func(*shuffle.CoGroups) bool) error {
	c := r.CoGroups()
	defer c.Close()
	for more := true; more && c.NextKey(); more = more && between(c) {
		switch partners := c.Right().Len(); {
		case j.Kind == Lookup && partners > 1:
			return j.repeated(c.Key())
		case !j.Kind.onlyFilters():
			more = c.Pairs(shuffle.JoinKind{KeepLeft: j.Kind != Inner, KeepRight: j.Kind == Full}, yield)
		case (partners > 0) == (j.Kind == Semi):
			for left, ok := c.NextLeft(); ok && more; left, ok = c.NextLeft() {
				more = yield(c.Key(), left, nil)
			}
		}
	}
	return c.Err()
}

// repeated returns the error of a Lookup whose right side repeats a key.
func (j *joining) repeated(key []byte) error {
	var keys shuffle.Batch
	keys.Append(key)
	var parts []string
	for i, v := range rowcode.NewDecoder(j.right.Schema, rowcode.Layout{Keys: j.Right}).Decode(&keys) {
		text := spelling.NewPrinter(time.UTC).Append(nil, v, 0)
		parts = append(parts, j.KeyNames[i]+" = "+spelling.Excerpt(text))
	}
	return rdd.Permanent(fmt.Errorf("lookup: %s has more than one row with %s: keep one with keep_last, or use join", j.Name, strings.Join(parts, " and ")))
}
