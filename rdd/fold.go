package rdd

import (
	"cmp"
	"context"
	"slices"
)

// Aggregate folds each partition into a new zero with add, and then those
// results into one with merge, in order.
//
// Workers know only the functions inside builders, so if there are workers all
// records come to the driver, a few partitions at a time, and are folded there.
// The same holds for [Reduce] and [Top]. Do heavy folding inside [Define].
func Aggregate[T, U any](ctx context.Context, d *Dataset[T], zero func() U, add func(U, T) U, merge func(U, U) U) (U, error) {
	return fold(ctx, forAction("Aggregate", d.node), d, func(*Task) (U, func(U, T) U) { return zero(), add }, zero, merge)
}

// Reduce folds all records into one with f, which must be associative. It
// returns [ErrEmpty] if there are none.
func Reduce[T any](ctx context.Context, d *Dataset[T], f func(T, T) T) (T, error) {
	add := func(sum Optional[T], record T) Optional[T] {
		if sum.OK {
			record = f(sum.Value, record)
		}
		return Optional[T]{record, true}
	}
	merge := func(a, b Optional[T]) Optional[T] {
		if !b.OK {
			return a
		}
		return add(a, b.Value)
	}
	n := forAction("Reduce", d.node)
	n.mistake = cmp.Or(n.mistake, keeping("Reduce", d.node).mistake)
	none := func() Optional[T] { return Optional[T]{} }
	sum, err := fold(ctx, n, d, func(*Task) (Optional[T], func(Optional[T], T) Optional[T]) { return none(), add }, none, merge)
	if err == nil && !sum.OK {
		err = ErrEmpty
	}
	return sum.Value, err
}

// Top returns the n greatest records by compare, greatest first. Of equal ones,
// the earlier comes first.
func Top[T any](ctx context.Context, d *Dataset[T], n int, compare func(a, b T) int) ([]T, error) {
	if n <= 0 {
		return nil, d.mistake
	}
	trim := func(best []T) []T {
		slices.SortStableFunc(best, func(a, b T) int { return compare(b, a) })
		return best[:min(n, len(best))]
	}
	start := func(t *Task) ([]T, func([]T, T) []T) {
		detach, trimmed := detacher[T](t), false
		// Sorting whenever there are 2n costs as little as a heap, and is stable.
		return nil, func(best []T, record T) []T {
			if trimmed && compare(record, best[n-1]) <= 0 {
				return best
			}
			if best = append(best, detach(record)); len(best)/2 >= n {
				best, trimmed = trim(best), true
			}
			return best
		}
	}
	action := forAction("Top", d.node)
	action.mistake = cmp.Or(action.mistake, keeping("Top", d.node).mistake)
	return fold(ctx, action, d, start, func() []T { return nil }, func(a, b []T) []T { return trim(append(a, b...)) })
}

// fold folds each partition as start says, and merges the results into a zero.
func fold[T, U any](ctx context.Context, action *node, d *Dataset[T], start func(*Task) (U, func(U, T) U), zero func() U, merge func(U, U) U) (result U, err error) {
	if action.mistake != nil {
		return result, action.mistake
	}
	sums, err := runClosure(ctx, action, d, func(t *Task, d *Dataset[T]) (U, error) {
		t.operator = action
		sum, add := start(t)
		err := d.each(t, t.partition, func(record T) bool {
			t.operator = action
			sum = add(sum, record)
			return true
		})
		return sum, err
	})
	if err != nil {
		return result, err
	}
	err = catch(func() error {
		result = zero()
		for _, sum := range sums {
			result = merge(result, sum)
		}
		return nil
	})
	if err != nil {
		return result, action.blame(err)
	}
	return result, nil
}
