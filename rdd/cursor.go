package rdd

import (
	"reflect"
	"strings"
)

// The compiler makes every method of a generic type, and all that it calls, anew
// for each type argument in each package. So Dataset has few methods and Pair has
// none, and code that any dataset may need reaches its records through a cursor.

// anyDataset is a *Dataset of any type.
type anyDataset interface {
	cursor() cursor

	// readBy ignores its receiver, and makes n a dataset of the same type.
	readBy(n *node, read func(t *Task, partition int, record any, visit func() bool) error)
}

// A cursor puts the records of a dataset in one variable, one after another. It
// serves one task.
type cursor struct {
	record any // points to the variable

	// walk calls visit for each record, as a function of operator, and reports
	// whether that wants more.
	walk func(t *Task, operator *node, partition int, visit func() bool) (more bool, _ error)
}

func (d *Dataset[T]) cursor() cursor {
	record := new(T)
	return cursor{record, func(t *Task, operator *node, partition int, visit func() bool) (bool, error) {
		state, more := t.taskState, true
		err := d.each(t, partition, func(value T) bool {
			state.operator, *record = operator, value
			if !visit() {
				more = false
			}
			return more
		})
		return more, err
	}}
}

func (*Dataset[T]) readBy(n *node, read func(*Task, int, any, func() bool) error) {
	n.dataset = &Dataset[T]{n, func(t *Task, partition int, yield func(T) bool) error {
		record := new(T)
		return read(t, partition, record, func() bool { return yield(*record) })
	}}
}

// splitPair returns pointers to the key and the value, if record points to a [Pair].
func splitPair(record any) (key, value any, ok bool) {
	v := reflect.ValueOf(record).Elem()
	if t := v.Type(); t.PkgPath() != module+"rdd" || !strings.HasPrefix(t.Name(), "Pair[") {
		return nil, nil, false
	}
	return v.Field(0).Addr().Interface(), v.Field(1).Addr().Interface(), true
}
