package jobfile

import (
	"fmt"
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabbed"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/process"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// pipe sends the rows through a program, which runs once for each partition.
func (p *planner) pipe(in *relation, s step) *relation {
	words := p.command(s.value())
	p.askForSurvey(in.open)
	sent := p.only(in, computed.visible)
	var columns []attribute
	for i, c := range sent {
		if c.Type.Undeclared {
			sent[i] = p.converted(in, c, undeclaredText, s.value())
		}
		columns = append(columns, attribute{Field: column.Field{Name: c.Name, Type: expr.Plain(sent[i].Type)}})
	}
	if s.Get("columns").Given() {
		columns = nil
		for _, declared := range loadColumns(s.Need("columns")) {
			columns = append(columns, attribute{Field: declared.Field})
		}
	}
	in = p.project(in, sent)

	r := p.derive(columns, in)
	r.open, r.demand = nil, func() { in.need(upTo(len(sent))...) }
	r.build = func() rows {
		printed := rdd.Pipe(p.spelled(in), words[0], words[1:]...)
		return rdd.MapPartitions(printed, func(_ *rdd.Task, lines iter.Seq[string], yield func(*column.Batch) bool) error {
			if err := tabbed.Read(lines, r.schema(), r.needed, p.zone, yield); err != nil {
				return rdd.Permanent(fmt.Errorf("the output of %s: %w", words[0], err))
			}
			return nil
		})
	}
	return r
}

func (p *planner) command(n document.Node) []string {
	words, err := p.params.Words(n.Text())
	n.Check(err)
	if p.lister != nil && p.session.Config().Workers == 0 { // workers may be on other hosts
		_, err = process.Find(words[0])
		n.Check(err)
	}
	return words
}

// spelled has the lines of each batch as one record.
func (p *planner) spelled(in *relation) *rdd.Dataset[string] {
	return rdd.MapPartitions(in.rows(), func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func(string) bool) error {
		speller := tabbed.NewSpeller(in.schema(), p.zone)
		for b := range batches {
			if b.Len > 0 && !yield(string(speller.Lines(b))) {
				break
			}
		}
		return nil
	})
}
