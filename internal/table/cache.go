package table

import (
	"iter"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/packed"
	"github.com/rddbatch/rddbatch/rdd"
)

// Pack returns the batches of t as bytes, which a [packed.Unpacker] reads. Like a
// batch, they are valid only during the call that they are handed to.
func Pack(t Table) *rdd.Dataset[[]byte] {
	return rdd.MapPartitions(t.Rows, func(_ *rdd.Task, batches iter.Seq[*column.Batch], yield func([]byte) bool) error {
		var packer packed.Packer
		for b := range Portions(batches) {
			if !yield(packer.Pack(b)) {
				break
			}
		}
		return nil
	})
}

// Cache returns t for several readers, so that it is computed once.
func Cache(t Table) Table {
	return Table{t.Schema, rdd.MapPartitions(rdd.Cache(Pack(t)), func(_ *rdd.Task, all iter.Seq[[]byte], yield func(*column.Batch) bool) error {
		unpacker := packed.NewUnpacker(t.Schema)
		for data := range all {
			if !yield(unpacker.Unpack(data)) {
				break
			}
		}
		return nil
	})}
}
