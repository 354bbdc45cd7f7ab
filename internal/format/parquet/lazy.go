package parquet

import (
	"fmt"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A window is the rows of a row group that one batch is picked from.
type window struct {
	start, end int64
	step       int64 // the most rows to read at once
	of         *share
}

func (w window) size() int    { return int(w.end - w.start) }
func (w window) isLast() bool { return w.end == w.of.rows }

// A lazyColumn is a top-level column that is decoded only as far as it is asked for.
type lazyColumn struct {
	*assembler
	leaves []*leafReader
	spare  bool // whether only tests need it

	loaded    window
	whole     *column.Vector // of loaded, or nil if that is still indexes into a dictionary
	selection column.Selection
}

// load moves on to a window, past those that nobody has asked for.
func (c *lazyColumn) load(w window) (err error) {
	if c.loaded == w {
		return nil
	}
	for _, leaf := range c.leaves {
		if err = leaf.skipRows(w.start-c.loaded.end, w.step); err == nil {
			err = leaf.readRows(w.size())
		}
		if err == nil && w.isLast() {
			err = leaf.finish()
		}
		if err == nil && c.children == nil && leaf.hasOnlyIndexes() {
			c.loaded, c.whole = w, nil
			return nil
		}
		if err == nil {
			err = leaf.completeValues()
		}
		if err != nil {
			return leaf.blame(err)
		}
	}
	c.loaded = w
	c.whole, err = c.assemble(w.size())
	return err
}

// values returns those of some rising rows of a window. They are valid until the next call.
func (c *lazyColumn) values(w window, rows []uint32) (*column.Vector, error) {
	switch err := c.load(w); {
	case err != nil:
		return nil, err
	case c.whole == nil:
		return c.leaf.values, c.leaf.blame(c.leaf.lookUpRows(rows))
	case len(rows) == w.size():
		return c.whole, nil
	}
	return c.selection.Of(c.whole, rows), nil
}

func (n *node) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %s: %w", n.name(), err)
}
