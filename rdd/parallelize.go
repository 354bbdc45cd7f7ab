package rdd

import (
	"context"
	"reflect"
	"time"

	"github.com/rddbatch/rddbatch/internal/codec"
)

// Parallelize returns a dataset of records, which must not change afterwards.
// Your functions get copies that they may change, unless the type cannot be
// encoded: then they share what the records refer to.
func Parallelize[T any](s *Session, records []T, opts ...Option) *Dataset[T] {
	o, out := parseOptions(opts, plainOptions), newDataset[T](s, "Parallelize")
	out.refuse(o.mistake)
	out.plan.do = func(context.Context) error {
		out.vertex.Partitions = o.partitions
		if o.partitions == 0 {
			out.vertex.Partitions = max(1, min(len(records), s.parallelism()))
		}
		out.bytes = max(int64(len(records))*int64(reflect.TypeFor[T]().Size()), bytesPerPartition)
		return nil
	}
	values, err := codec.Value[T]()
	copies := err == nil && changeable(reflect.TypeFor[T]())
	out.compute = func(t *Task, partition int, yield func(T) bool) error {
		var (
			n       = out.vertex.Partitions
			record  T
			encoded []byte
		)
		for _, record = range records[len(records)*partition/n : len(records)*(partition+1)/n] {
			if copies {
				t.operator = out.node
				encoded = values.Append(encoded[:0], &record)
				values.Decode(encoded, &record, &t.arena)
			}
			if !yield(record) || !t.alive() {
				break
			}
		}
		return context.Cause(t)
	}
	return out
}

// changeable reports whether a value can be changed through a shallow copy.
func changeable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer:
		return true
	case reflect.Array:
		return changeable(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if t != reflect.TypeFor[time.Time]() && changeable(field.Type) {
				return true
			}
		}
	}
	return false
}
