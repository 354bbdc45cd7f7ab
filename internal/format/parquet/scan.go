package parquet

import (
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// A scanner reads some columns of some row groups.
type scanner struct {
	request tabular.Request
	output  *typed.Output
	columns []*lazyColumn // of output.Decoded
	leaves  []*leafReader
	tests   []*test

	all  []uint32 // 0, 1, 2...
	rows column.Vector
}

func newScanner(account *memory.Account, r tabular.Request, root *node, output *typed.Output) *scanner {
	s := &scanner{request: r, output: output}
	for i, at := range typed.Places(root.typ, output.Decoded) {
		c := new(lazyColumn)
		c.assembler = newAssembler(root.children[at], output.Decoded.Fields[i].Type, func(n *node, t *column.Type) *leafReader {
			c.leaves = append(c.leaves, newLeafReader(n, t, account))
			return c.leaves[len(c.leaves)-1]
		})
		s.columns, s.leaves = append(s.columns, c), append(s.leaves, c.leaves...)
	}
	s.rows = column.Vector{Type: output.Decoded, Children: make([]*column.Vector, len(s.columns))}
	if r.Sieve != nil {
		s.takeSieve(r.Sieve)
	}
	return s
}

func (s *scanner) free() {
	for _, leaf := range s.leaves {
		leaf.free()
	}
}

// scan reads a file that has the schema which the scanner was made for.
func (s *scanner) scan(ctx context.Context, footer *footer) error {
	r := s.request
	var groups []share
	bounds := slices.Concat(r.Bounds, footer.boundsOfTop(r.Columns, r.Top))
	for _, group := range footer.groups {
		switch own := shareOf(group, r); {
		case own.from == own.to || !footer.mayMatch(group, r.Columns, bounds):
		case len(s.tests) > 0 && !footer.mayMatch(group, r.Columns, r.Sieve.Bounds):
			r.Sieve.Dropped += own.to - own.from
		default:
			if summary := s.summaryOf(footer, own); summary == nil {
				groups = append(groups, own)
			} else if more, err := s.emitSummary(summary, own); !more {
				return err
			}
		}
	}
	wanted := make([]int, len(s.leaves))
	for i, leaf := range s.leaves {
		wanted[i] = leaf.index
	}
	fetcher := newFetcher(ctx, r.Store, r.File, footer)
	defer fetcher.close()
	for g, chunks := range fetcher.plan(groups, wanted) {
		for i, leaf := range s.leaves {
			leaf.start(&groups[g].chunks[leaf.index], chunks[i])
		}
		if more, err := s.scanGroup(ctx, groups[g]); !more {
			return err
		}
	}
	return nil
}

func (s *scanner) scanGroup(ctx context.Context, group share) (more bool, err error) {
	for _, c := range s.columns {
		c.loaded = window{}
	}
	for _, t := range s.tests {
		t.forgetDictionary()
	}
	for w := (window{end: group.from, step: s.batchRows(group.rowGroup), of: &group}); w.end < group.to; {
		if err := context.Cause(ctx); err != nil {
			return false, err
		}
		w.start, w.end = w.end, w.end+min(w.step, group.to-w.end)
		rows, err := s.decode(w)
		if err != nil {
			return false, typed.InFile(s.request.Store, s.request.File, fmt.Errorf("near row %d: %w", group.firstRow+w.start+1, err))
		}
		if len(rows) == 0 {
			continue
		}
		if more, err := s.output.EmitSome(&s.rows, group.firstRow+w.start, rows); !more {
			return false, err
		}
	}
	return true, nil
}

// batchRows returns fewer rows than usual if they are large.
func (s *scanner) batchRows(group rowGroup) int64 {
	const batchBytes = 2 << 20
	size := 1.0
	for _, leaf := range s.leaves {
		chunk := &group.chunks[leaf.index]
		size += float64(max(chunk.plainSize, 0)) + 8*float64(max(chunk.entries, 0))
	}
	return int64(max(1, min(column.BatchRows, batchBytes/size*float64(group.rows))))
}

// decode returns the rows of a window that pass the tests, and puts their values in s.rows.
func (s *scanner) decode(w window) (rows []uint32, err error) {
	for len(s.all) < w.size() {
		s.all = append(s.all, uint32(len(s.all)))
	}
	rows = s.all[:w.size()]
	for _, t := range s.tests {
		if rows, err = t.filter(w, rows); err != nil {
			return nil, err
		}
	}
	if len(rows) < w.size() {
		s.request.Sieve.Dropped += int64(w.size() - len(rows))
	}
	s.rows.Len = len(rows)
	for i, c := range s.columns {
		if !c.spare && len(rows) > 0 && err == nil {
			s.rows.Children[i], err = c.values(w, rows)
		}
	}
	return rows, err
}
