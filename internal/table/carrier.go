package table

import (
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/table/rowcode"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A carrier takes whole rows through a shuffle. A column that can be read back
// from the key is not in the value too.
type carrier struct {
	schema     column.Schema
	key, value rowcode.Layout
}

func newCarrier(schema column.Schema, key rowcode.Layout) carrier {
	inKey := slices.DeleteFunc(key.Columns(), func(c int) bool { return !rowcode.KeepsExactly(schema[c].Type) })
	return carrier{schema, key, rowcode.Layout{Values: allBut(schema, inKey)}}
}

// write is the Write of a shuffle of whole rows.
func (c carrier) write(task *rdd.Task, _ int, batches iter.Seq[*column.Batch], w *shuffle.Writer) error {
	keys, values := rowcode.NewEncoder(c.key), rowcode.NewEncoder(c.value)
	for b := range Portions(batches) {
		meterKeys(task, b, c.key.Keys)
		if err := w.Write(keys.Encode(b), values.Encode(b)); err != nil {
			return err
		}
	}
	return nil
}

// read is the Read that goes with write.
func (c carrier) read(_ *rdd.Task, r *shuffle.Reader, yield func(*column.Batch) bool) error {
	decode := c.decoder()
	for keys, values := range r.Batches(column.BatchRows) {
		if !yield(decode(keys, values)) {
			break
		}
	}
	return nil
}

// decoder returns a function that turns records back into rows.
func (c carrier) decoder() func(keys, values *shuffle.Batch) *column.Batch {
	fromKeys, fromValues := rowcode.NewDecoder(c.schema, c.key), rowcode.NewDecoder(c.schema, c.value)
	out, keyColumns := column.NewBatch(c.schema), c.key.Columns()
	return func(keys, values *shuffle.Batch) *column.Batch {
		out.Len = keys.Len()
		for i, v := range fromKeys.Decode(keys) {
			out.Columns[keyColumns[i]] = v
		}
		for i, v := range fromValues.Decode(values) {
			out.Columns[c.value.Values[i]] = v
		}
		return out
	}
}

type shuffleSpec = rdd.ShuffleSpec[*column.Batch, *column.Batch]

// yieldReader is the Read of a shuffle whose consumers each read it their own way.
func yieldReader(_ *rdd.Task, r *shuffle.Reader, yield func(*shuffle.Reader) bool) error {
	yield(r)
	return nil
}
