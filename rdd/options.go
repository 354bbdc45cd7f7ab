package rdd

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/rddbatch/rddbatch/internal/codec"
)

// An Option adjusts an operator. One that does not apply to it is a mistake.
type Option func(*options)

type options struct {
	partitions int
	descending bool
	order      any // a valueOrder[V]
	mistake    error
}

// Partitions sets the number of partitions that an operator makes. By default it
// follows from the input and the number of cores.
func Partitions(n int) Option {
	return func(o *options) { o.partitions, o.mistake = n, errors.Join(o.mistake, checkPartitions(n)) }
}

// Descending reverses the order of [SortBy], [SortByKey] or [OrderValuesBy].
// Records that tie still come in input order.
func Descending() Option { return func(o *options) { o.descending = true } }

// OrderValuesBy has [GroupByKey] and [MapGroups] give each group's values in the
// order of the key that f gives them.
func OrderValuesBy[V, K any](f func(V) K) Option {
	return func(o *options) {
		keys, err := codec.Key[K]()
		o.mistake = errors.Join(o.mistake, err)
		o.order = valueOrder[V](func() func([]byte, V) []byte {
			var key K
			return func(dst []byte, value V) []byte {
				key = f(value)
				return keys.AppendDelimited(dst, &key)
			}
		})
	}
}

// A valueOrder makes a task's function that appends the sort key of a value.
type valueOrder[V any] func() func(dst []byte, value V) []byte

// An optionSet says which options an operator takes besides Partitions.
type optionSet int

const (
	plainOptions optionSet = iota
	sortOptions
	groupOptions
)

func parseOptions(list []Option, allowed optionSet) (o options) {
	for _, option := range list {
		option(&o)
	}
	switch {
	case o.order != nil && allowed != groupOptions:
		o.mistake = errors.New("OrderValuesBy applies only to GroupByKey and MapGroups")
	case o.descending && allowed != sortOptions && o.order == nil:
		o.mistake = errors.New("only SortBy, SortByKey and OrderValuesBy can be Descending")
	}
	return o
}

// orderFor returns the order that the options give to values of type V, or nil.
func orderFor[V any](o options) (valueOrder[V], error) {
	order, ok := o.order.(valueOrder[V])
	if o.order != nil && !ok {
		return nil, fmt.Errorf("the function of OrderValuesBy must take the values' type, %v", reflect.TypeFor[V]())
	}
	return order, nil
}
