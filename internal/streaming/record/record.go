// Package record holds the keys and values of a Streaming job, and converts them
// to and from what a script reads and writes.
//
// Records move in batches. Each key or value is plain bytes, which its [Class]
// prints, hashes and orders as Hadoop's Java class of that name does.
package record

import "github.com/rddbatch/rddbatch/sortpartition"

// A Schema names the classes of keys and values.
type Schema struct{ Key, Value *Class }

// TextSchema is that of a script's lines.
var TextSchema = Schema{Text, Text}

// A Batch is some records. It is valid only during the call that it is handed to.
type Batch struct {
	Schema
	Keys, Values sortpartition.Batch

	// Joined says that Values.Data is just the values, each followed by LF.
	Joined bool
}

// Len returns the number of records.
func (b *Batch) Len() int { return b.Values.Len() }

// An Emit takes a batch.
type Emit func(*Batch) error

// A Feed gives all of its batches to emit, and stops at the first error.
type Feed func(emit Emit) error

// Counted returns a feed that also adds the number of its records to n.
func (f Feed) Counted(n *int64) Feed {
	return func(emit Emit) error {
		return f(func(b *Batch) error {
			*n += int64(b.Len())
			return emit(b)
		})
	}
}

// Each calls do for each record.
func (f Feed) Each(do func(s Schema, key, value []byte) error) error {
	return f(func(b *Batch) error {
		for i := range b.Len() {
			if err := do(b.Schema, b.Keys.At(i), b.Values.At(i)); err != nil {
				return err
			}
		}
		return nil
	})
}

// A batch is full at a size that still fits the processor's cache.
const (
	batchBytes   = 128 << 10
	batchRecords = 8 << 10
)

// A Builder gathers copies of records into batches.
type Builder struct {
	Batch
	emit Emit
}

// Build emits the records that fill adds.
func Build(s Schema, emit Emit, fill func(*Builder) error) error {
	// Pages that stay untouched cost nothing, while growing would touch five times as many.
	empty := func() sortpartition.Batch {
		return sortpartition.Batch{Data: make([]byte, 0, batchBytes+batchBytes/8), Bounds: make([]uint32, 0, 2*batchRecords)}
	}
	b := &Builder{Batch: Batch{Schema: s, Keys: empty(), Values: empty()}, emit: emit}
	if err := fill(b); err != nil {
		return err
	}
	return b.flush()
}

// Add adds a record.
func (b *Builder) Add(key, value []byte) error {
	b.Keys.Append(key)
	b.Values.Append(value)
	if len(b.Keys.Data)+len(b.Values.Data) < batchBytes && b.Len() < batchRecords {
		return nil
	}
	return b.flush()
}

func (b *Builder) flush() (err error) {
	if b.Len() > 0 {
		err = b.emit(&b.Batch)
	}
	b.Keys.Reset()
	b.Values.Reset()
	return err
}
