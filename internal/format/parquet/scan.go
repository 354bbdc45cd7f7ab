package parquet

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

// A scanner reads some columns of some row groups.
type scanner struct {
	request tabular.Request
	output  *typed.Output
	root    *assembler
	leaves  []*leafReader
}

func scan(ctx context.Context, r tabular.Request, footer *footer, output *typed.Output) error {
	var groups []rowGroup
	for _, group := range footer.groups {
		if group.middle >= r.Offset && group.middle-r.Offset < r.Length && footer.mayMatch(group, r) {
			groups = append(groups, group)
		}
	}
	s := &scanner{request: r, output: output}
	account, thrift := memory.From(ctx), newThriftDecoder()
	var wanted []int
	s.root = newAssembler(footer.root, output.Decoded, func(n *node, t *column.Type) *leafReader {
		leaf := newLeafReader(n, t, account, thrift)
		s.leaves, wanted = append(s.leaves, leaf), append(wanted, n.index)
		return leaf
	})
	fetcher := newFetcher(ctx, r.Store, r.File, footer)
	defer fetcher.close()
	defer func() {
		for _, leaf := range s.leaves {
			leaf.free()
		}
	}()
	for g, chunks := range fetcher.plan(groups, wanted) {
		for i, leaf := range s.leaves {
			leaf.start(&groups[g].Columns[leaf.index].MetaData, chunks[i])
		}
		if more, err := s.scanGroup(ctx, groups[g]); !more {
			return err
		}
	}
	return nil
}

func (s *scanner) scanGroup(ctx context.Context, group rowGroup) (more bool, err error) {
	row, end, step := group.firstRow, group.firstRow+group.NumRows, s.batchRows(group)
	position := func(i int) int64 { return row + int64(i) }
	for ; row < end; row += step {
		if err := context.Cause(ctx); err != nil {
			return false, err
		}
		rows, err := s.decode(int(min(step, end-row)), row+step >= end)
		if err != nil {
			return false, typed.InFile(s.request.Store, s.request.File, fmt.Errorf("near row %d: %w", row+1, err))
		}
		if more, err := s.output.Emit(rows, position); !more {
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
		chunk := &group.Columns[leaf.index].MetaData
		size += float64(max(chunk.TotalUncompressedSize, 0)) + 8*float64(max(chunk.NumValues, 0))
	}
	return int64(max(1, min(column.BatchRows, batchBytes/size*float64(group.NumRows))))
}

func (s *scanner) decode(rows int, last bool) (*column.Vector, error) {
	for _, leaf := range s.leaves {
		err := leaf.readRows(rows)
		if err == nil && last {
			err = leaf.finish()
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", leaf.name(), err)
		}
	}
	return s.root.assemble(rows)
}
