package jobfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/packed"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// ErrCheck reports that one of a job's checks does not hold.
var ErrCheck = errors.New("a check failed")

// A checklist is conditions on the aggregates of one relation.
type checklist struct {
	number     int
	conditions []*expr.Expr
	calls      []*expr.Call

	// Most aggregates are summed up in passing, by the tasks that write the rows.
	arguments  column.Schema
	aggregates []table.Aggregate

	// The others need a relation of their own, with one row.
	totals *relation
}

// A partialNote is a task's share of a checklist's aggregates.
type partialNote struct {
	Checklist, Partition int
	State                []byte
}

// check plans a list of checks on r. If written, all rows of the relation that
// it returns are computed exactly once.
func (p *planner) check(r *relation, list document.Node, written bool) (*relation, *checklist) {
	if len(list.List()) == 0 {
		return r, nil
	}
	c, split := &checklist{number: len(p.checklists)}, p.scope(r).Group(nil)
	for _, n := range list.List() {
		c.conditions = append(c.conditions, compile(p, r, n, split.Condition))
	}
	c.calls, p.checklists = split.Calls, append(p.checklists, c)

	scaffolding := p.scaffold(r)
	aggregates, _ := scaffolding.calls(c.calls)
	inPassing := written && !slices.ContainsFunc(aggregates, func(a table.Aggregate) bool { return !a.Mergeable() || a.NeedsDistinct() })
	// What cannot be computed for a check fails the job. It must not drop a row.
	if !inPassing || slices.ContainsFunc(scaffolding.columns, func(c computed) bool { return c.value.CanFail() }) {
		columns := p.carried(r)
		for i := range columns {
			if columns[i].role == origin {
				columns[i].Name += " unused"
			}
		}
		c.totals = p.aggregate(list, p.project(r, columns), nil, c.calls)
		c.totals.need(upTo(len(c.calls))...)
		c.totals.consumers++
		return r, c
	}
	in := scaffolding.relation()
	c.arguments, c.aggregates = in.schema(), aggregates
	tapped := p.derive(in.columns, in)
	tapped.demand = func() {
		in.need(tapped.neededColumns()...)
		for _, a := range aggregates {
			in.need(callColumns(a)...)
		}
	}
	tapped.build = func() rows { return c.tap(in.rows(), p.Round) }
	return p.dismantle(tapped), c
}

// tap sums up the rows that pass.
func (c *checklist) tap(in rows, round int) rows {
	return rdd.MapPartitions(in, func(t *rdd.Task, batches iter.Seq[*column.Batch], yield func(*column.Batch) bool) error {
		sum, err := aggregate.NewAccumulator(t, c.arguments, c.aggregates)
		if err != nil {
			return err
		}
		for b := range batches {
			if sum.Add(b); !yield(b) {
				return nil
			}
		}
		report(t, round, partialNote{c.number, t.Partition(), sum.Partial()})
		return nil
	})
}

// results returns one row, with a column for each of the calls.
func (r *run) results(ctx context.Context, c *checklist, totals *rdd.Dataset[[]byte]) (*column.Batch, error) {
	if c.totals != nil {
		batches, err := rdd.Collect(ctx, totals)
		if err != nil {
			return nil, err
		}
		return packed.NewUnpacker(c.totals.schema()).Unpack(batches[0]), nil
	}
	sum, err := aggregate.NewAccumulator(ctx, c.arguments, c.aggregates)
	if err != nil {
		return nil, err
	}
	notes := slices.DeleteFunc(notesOf[partialNote](r.session, r.Round), func(n partialNote) bool { return n.Checklist != c.number })
	slices.SortFunc(notes, func(a, b partialNote) int { return cmp.Compare(a.Partition, b.Partition) })
	for _, note := range slices.CompactFunc(notes, func(a, b partialNote) bool { return a.Partition == b.Partition }) {
		sum.Merge(note.State)
	}
	return sum.Result()
}

// verify returns an error that names each condition that does not hold.
func (r *run) verify(c *checklist, results *column.Batch) error {
	var failed []string
	for _, condition := range c.conditions {
		kept, failures := condition.NewEvaluator().Select(results)
		if len(kept) > 0 {
			continue
		}
		var facts []string
		for _, use := range condition.Uses() {
			value := []byte("null")
			if v := results.Columns[use.Column]; !v.IsNull(0) {
				value = jsonvalue.NewEncoder(r.zone).AppendText(nil, v, 0)
			}
			facts = append(facts, fmt.Sprintf("%s is %.100s", c.calls[use.Column].Text, value))
		}
		for _, failure := range failures {
			facts = append(facts, failure.Err().Error())
		}
		failed = append(failed, fmt.Sprintf("%s (%s)", condition, strings.Join(slices.Compact(facts), ", ")))
	}
	if failed != nil {
		return fmt.Errorf("%w, so nothing was published: %s", ErrCheck, strings.Join(failed, "; "))
	}
	return nil
}
