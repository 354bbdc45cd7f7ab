package jobfile

import (
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// rows are the batches of a relation. They have a place for each of its columns,
// which is nil if that column is not needed.
type rows = *rdd.Dataset[*column.Batch]

// A relation is the rows at one point of a job.
type relation struct {
	columns []attribute
	inputs  []*relation
	bytes   int64   // a rough size, from the inputs alone
	open    []*scan // those whose columns that are not yet known would be here too

	// demand says what it needs of its inputs, given what is needed of it.
	demand func()

	// narrow, if set, learns of a condition that every row kept later meets.
	narrow func(filter)

	build func() rows

	needed    []bool
	consumers int
	built     rows
}

// An attribute is a column, and how it came to be there.
type attribute struct {
	column.Field
	role role
}

type role int

const (
	ordinary  role = iota
	unlisted       // a JSON field that the job has neither declared nor selected
	onRequest      // _file, which is written only if selected
	origin         // where a row came from, in case it turns out bad
	scaffold       // computed for one step, and dropped after it
)

// The two origin columns, which stand side by side. No job can spell their names.
const (
	originFile     = "\x00file"
	originPosition = "\x00position"
)

func (a attribute) visible() bool { return a.role == ordinary || a.role == unlisted }

// derive returns a new relation that reads others, and starts out like the first.
func (p *planner) derive(columns []attribute, inputs ...*relation) *relation {
	r := &relation{columns: columns, inputs: inputs, needed: make([]bool, len(columns))}
	for _, in := range inputs {
		r.bytes += in.bytes
		r.open = append(r.open, in.open...)
	}
	p.relations = append(p.relations, r)
	return r
}

func (r *relation) schema() column.Schema {
	schema := make(column.Schema, len(r.columns))
	for i, c := range r.columns {
		schema[i] = c.Field
	}
	return schema
}

// find returns the column that a node names.
func (p *planner) find(r *relation, name document.Node) int {
	i := r.schema().Index(name.Text())
	if i < 0 {
		p.askForSurvey(r.open)
		var names []string
		for _, c := range r.columns {
			names = append(names, c.Name)
		}
		name.Fail("unknown column %q%s", name.Text(), suggest.Hint(name.Text(), names))
	}
	return i
}

// neededColumns lists the columns that are needed, and any others given.
func (r *relation) neededColumns(others ...int) (columns []int) {
	for i, needed := range r.needed {
		if needed || slices.Contains(others, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

func (r *relation) need(columns ...int) {
	for _, i := range columns {
		r.needed[i] = true
	}
}

// needFor marks what it takes to compute e on r's rows.
func (r *relation) needFor(e *expr.Expr) {
	for _, use := range e.Uses() {
		r.need(use.Column)
	}
	if e.CanFail() {
		r.needOrigin()
	}
}

func (r *relation) needOrigin() {
	if i := r.schema().Index(originFile); i >= 0 {
		r.need(i, i+1)
	}
}

// rows builds the relation. One that has several consumers is computed once.
func (r *relation) rows() rows {
	if r.built == nil {
		r.built = r.build()
		if needed := r.neededColumns(); r.consumers > 1 {
			kept := r.table(needed)
			r.built = spread(unpack(rdd.Cache(pack(kept)), kept.Schema), needed, len(r.columns))
		}
	}
	return r.built
}

// table returns some columns of the relation, with no gaps between them.
func (r *relation) table(columns []int) table.Table {
	return table.Project(table.Table{Schema: r.schema(), Rows: r.rows()}, columns)
}

// spread undoes relation.table: column i goes to places[i] among width columns.
func spread(t table.Table, places []int, width int) rows {
	return transformRows(t.Rows, func(*rdd.Task) batchStep {
		out := column.Batch{Columns: make([]*column.Vector, width)}
		return func(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
			for i, place := range places {
				out.Columns[place] = b.Columns[i]
			}
			out.Len = b.Len
			return yield(&out), nil
		}
	})
}

// A batchStep turns one batch into others, and reports whether more are wanted.
type batchStep func(b *column.Batch, yield func(*column.Batch) bool) (more bool, err error)

// transformRows applies a step that is made anew for each task.
func transformRows(in rows, newStep func(*rdd.Task) batchStep) rows {
	return rdd.MapPartitions(in, func(t *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		return newStep(t).over(batches, yield)
	})
}

func (step batchStep) over(batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
	for b := range batches {
		if more, err := step(b, yield); !more || err != nil {
			return err
		}
	}
	return nil
}

func allColumns(schema column.Schema) rowcode.Layout {
	return rowcode.Layout{Values: upTo(len(schema))}
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// pack turns batches into records that can be kept.
func pack(t table.Table) *rdd.Dataset[shuffle.Batch] {
	return rdd.MapPartitions(t.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(shuffle.Batch) bool) error {
		encoder := rowcode.NewEncoder(allColumns(t.Schema))
		var packed shuffle.Batch
		for b := range batches {
			packed.Reset()
			for i, records := 0, encoder.Encode(b); i < b.Len; i++ {
				packed.Append(records.At(i))
			}
			if !yield(packed) {
				break
			}
		}
		return nil
	})
}

func unpack(packed *rdd.Dataset[shuffle.Batch], schema column.Schema) table.Table {
	return table.Table{Schema: schema, Rows: rdd.MapPartitions(packed, func(_ *rdd.Task, all iter.Seq[shuffle.Batch], yield func(*column.Batch) bool) error {
		decoder := rowcode.NewDecoder(schema, allColumns(schema))
		for records := range all {
			if !yield(&column.Batch{Len: records.Len(), Columns: decoder.Decode(&records)}) {
				break
			}
		}
		return nil
	})}
}

// A filter is a condition, as it applies to some relation upstream.
type filter struct {
	condition *expr.Expr
	width     int         // of the batches that it was compiled for
	columns   map[int]int // the relation's column for each that it uses
}

// push passes a filter on to an input, if that has no other consumer and source
// finds each column in it.
func (f filter) push(in *relation, source func(column int) (int, bool)) {
	if in.narrow == nil || in.consumers > 1 {
		return
	}
	moved := filter{f.condition, f.width, map[int]int{}}
	for used, column := range f.columns {
		var ok bool
		if moved.columns[used], ok = source(column); !ok {
			return
		}
	}
	in.narrow(moved)
}

func samePlace(column int) (int, bool) { return column, true }
