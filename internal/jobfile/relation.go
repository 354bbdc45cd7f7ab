package jobfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// rows are the batches of a relation. They have a place for each of its columns,
// which is nil if that column is not needed.
type rows = *rdd.Dataset[*column.Batch]

// A relation is the rows at one point of a job.
type relation struct {
	columns []attribute
	inputs  []*relation
	bytes   int64   // a rough size, from the inputs alone
	width   int     // how many columns share that size, of which some may be gone
	open    []*scan // those whose columns that are not known would be here too

	// scrambled says that the rows have lost their order, to a hash or to the right side of a join.
	scrambled bool

	// reordered says that a sort or a union has given them an order that their origins may not have.
	reordered bool

	// groups says that it leaves a few rows of each key.
	groups bool

	// passesOrder says that the order of its inputs shows only in its own order, and
	// ignoresOrder that it does not show at all.
	passesOrder, ignoresOrder bool

	// limited says that the rows are those of a limit, and so in one partition.
	limited bool

	arrangements []arrangement

	// demand says what it needs of its inputs, given what is needed of it.
	demand func()

	// By these five, once all demands are known, later steps save this one work. Each may be
	// nil, is called only for a relation with one consumer, and mostly passes the word upstream.

	// narrow learns of a condition that every row kept later meets, by which files are skipped.
	narrow func(condition *expr.Expr)

	// hasten is offered a test that cannot fail, and to which its rows will be put in any case.
	// It reports whether it now gives only rows that pass.
	hasten func(test *expr.Expr) bool

	// spare learns that hasten has taken all tests, after which fewer columns are needed.
	spare func(neededAfter []bool)

	// sift learns that a later join drops the rows whose keys it does not find.
	sift func(joinFilter)

	// cut learns that just the first rows are wanted.
	cut func(head)

	// summarize, if set, learns that its only consumer needs no more than the number
	// of rows and the extremes of each column.
	summarize func()

	// rereads, if set, is what [relation.rereading] gives where no test drops many rows.
	rereads func() table.Rereading

	build func() rows

	needed    []bool
	fields    [][]fieldPath // of each column that is needed
	early     []*expr.Expr  // tests of later steps, which its rows are put to
	thinning  int           // how many tests here are likely to drop many rows
	consumers int
	heedless  int // those consumers to which the order is nothing
	built     rows
}

// isOrderUnused reports whether the job gives the same result for any order of r's rows.
func (r *relation) isOrderUnused() bool { return r.heedless == r.consumers }

// rereading says how much of r a step that needs the rows twice had better not cache.
func (r *relation) rereading() table.Rereading {
	if r.rereads == nil || r.thinning > 0 {
		return table.RereadNothing
	}
	own := r.rereads()
	if isCached := r.consumers > 1; isCached && own == table.RereadHead {
		return table.RereadAll
	}
	return own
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
	r := &relation{columns: columns, inputs: inputs, needed: make([]bool, len(columns)), fields: make([][]fieldPath, len(columns))}
	for _, c := range columns {
		if c.visible() {
			r.width++
		}
	}
	for _, in := range inputs {
		r.bytes, r.width = r.bytes+in.bytes, max(r.width, in.width)
		r.scrambled, r.reordered = r.scrambled || in.scrambled, r.reordered || in.reordered
		for _, s := range in.open {
			if !slices.Contains(r.open, s) {
				r.open = append(r.open, s)
			}
		}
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
		name.Check(p.unknownColumn(r, fmt.Sprintf("unknown column %q%s", name.Text(), suggest.Hint(name.Text(), namesOf(r.schema())))))
	}
	return i
}

// errAbsent marks a mistake that might be none if an input had rows.
var errAbsent = errors.New(`so it has only the columns that are declared in "columns"`)

// unknownColumn makes sure that r has no more columns than it seems to, and then
// returns the message as an error, with what may be behind it.
func (p *planner) unknownColumn(r *relation, message string) error {
	p.askForSurvey(r.open)
	if s := r.absentInput(); s != nil {
		return fmt.Errorf("%s\nThe input %s has no rows, %w", message, s.input.name, errAbsent)
	}
	return errors.New(message)
}

// absentInput returns a scan that might have given r more columns, had it any rows.
func (r *relation) absentInput() *scan {
	for _, s := range r.open {
		if s.isBlank() {
			return s
		}
	}
	return nil
}

// namesOf lists the names that a job can spell.
func namesOf(schema column.Schema) (names []string) {
	for _, field := range schema {
		if !strings.HasPrefix(field.Name, "\x00") {
			names = append(names, field.Name)
		}
	}
	return names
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
		r.needFields(i)
	}
}

// needFor marks what it takes to compute e on r's rows.
func (r *relation) needFor(e *expr.Expr) {
	for _, use := range e.Uses() {
		r.needFields(use.Column, use.Fields)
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

// breakTies extends an order so that ties go by the order of the input, if the rows
// no longer come in that order.
func (r *relation) breakTies(order []table.Order) []table.Order {
	if i := r.schema().Index(originFile); i >= 0 && r.scrambled {
		return append(order, table.Order{Column: i}, table.Order{Column: i + 1})
	}
	return order
}

// rows builds the relation. One that has several consumers is computed once.
func (r *relation) rows() rows {
	if r.built == nil {
		r.built = r.build()
		if needed := r.neededColumns(); r.consumers > 1 {
			r.built = spread(table.Cache(r.table(needed)), needed, len(r.columns))
		}
	}
	return r.built
}

// table returns some columns of the relation, with no gaps between them.
func (r *relation) table(columns []int) table.Table {
	return table.Project(table.Table{Schema: r.schema(), Rows: r.rows()}, columns)
}

// narrowBy passes a condition on to r, if that has no other consumer and source finds
// each column in it.
func (r *relation) narrowBy(condition *expr.Expr, source func(column int) (int, bool)) {
	if r.narrow == nil || r.consumers > 1 {
		return
	}
	if moved, ok := condition.Moved(source); ok {
		r.narrow(moved)
	}
}

func samePlace(column int) (int, bool) { return column, true }

// ownPlace finds the columns of a relation that only adds some to those of r.
func (r *relation) ownPlace(column int) (int, bool) { return column, column < len(r.columns) }
