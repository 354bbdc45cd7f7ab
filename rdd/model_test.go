package rdd_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// The model does with slices and maps what random graphs do with datasets.

// A row is the record of every dataset in a random graph.
type row = rdd.Pair[string, int]

// A model is a dataset's records, and the order of its keys if it has a
// partitioner that is not by hash.
type model struct {
	rows  []row
	order keyOrder
}

type keyOrder func(a, b string) int

func hashOrder(a, b string) int {
	return cmp.Or(cmp.Compare(sortpartition.Hash([]byte(a)), sortpartition.Hash([]byte(b))), strings.Compare(a, b))
}

func lastByte(key string) int { return int(key[len(key)-1]) % 3 }

func lastByteOrder(a, b string) int { return cmp.Or(lastByte(a)-lastByte(b), hashOrder(a, b)) }

func (m model) mapped(f func(row) []row) (out model) {
	for _, r := range m.rows {
		out.rows = append(out.rows, f(r)...)
	}
	return out
}

func (m model) keeping(order keyOrder) model { return model{m.rows, order} }

func (m model) sorted(compare func(a, b row) int) model {
	return model{rows: slices.SortedStableFunc(slices.Values(m.rows), compare)}
}

func (m model) sortedByKey(order keyOrder) model {
	return m.sorted(func(a, b row) int { return order(a.Key, b.Key) })
}

// cogrouped has f make the values of each key from those on both sides. Unless
// the operator was given a count of partitions, it keeps an input's order.
func cogrouped(left, right model, partitions int, f func(left, right []int) []int) (out model) {
	sides := map[string][2][]int{}
	for i, side := range []model{left, right} {
		for _, r := range side.rows {
			values := sides[r.Key]
			values[i] = append(values[i], r.Value)
			sides[r.Key] = values
		}
		if out.order == nil && partitions == 0 {
			out.order = side.order
		}
	}
	order := out.order
	if order == nil {
		order = hashOrder
	}
	for _, key := range slices.SortedFunc(maps.Keys(sides), order) {
		for _, value := range f(sides[key][0], sides[key][1]) {
			out.rows = append(out.rows, row{Key: key, Value: value})
		}
	}
	return out
}

func (m model) folded(partitions int, f func([]int) int) model {
	return cogrouped(m, model{}, partitions, func(values, _ []int) []int { return []int{f(values)} })
}

// missing stands for the absent side of an outer join.
const missing = -1

func joined(keepLeft, keepRight bool) func(left, right []int) []int {
	return func(left, right []int) (pairs []int) {
		if len(left) == 0 && keepRight {
			left = []int{missing}
		} else if len(right) == 0 && keepLeft {
			right = []int{missing}
		}
		for _, l := range left {
			for _, r := range right {
				pairs = append(pairs, mix(l, r))
			}
		}
		return pairs
	}
}

// joinSize returns how many rows an inner join makes.
func joinSize(left, right model) (n int) {
	counts := map[string]int{}
	for _, r := range left.rows {
		counts[r.Key]++
	}
	for _, r := range right.rows {
		n += counts[r.Key]
	}
	return n
}

// asSets treats whole rows as keys. From how often each side has a row, copies
// says how often it comes out.
func asSets(left, right model, copies func(left, right int) int) model {
	keys, _ := codec.Key[row]()
	rows := map[string]row{}
	encode := func(r row) []row {
		key := string(keys.Append(nil, &r))
		rows[key] = r
		return []row{{Key: key}}
	}
	kept := cogrouped(left.mapped(encode), right.mapped(encode), 0, func(l, r []int) []int { return make([]int, copies(len(l), len(r))) })
	return kept.mapped(func(r row) []row { return []row{rows[r.Key]} })
}

func mix(a, b int) int { return (31*a + b + 37) % 1009 }

// digest depends on the order of the values.
func digest(values []int) (sum int) {
	for _, value := range values {
		sum = mix(sum, value)
	}
	return sum
}

// chain composes maps of the form x -> ax+b mod 101, which are packed as 101a+b.
// That is associative, and not commutative.
func chain(f, g int) int {
	return f/101*(g/101)%101*101 + (g/101*(f%101)+g%101)%101
}

func chained(values []int) int {
	sum := values[0]
	for _, value := range values[1:] {
		sum = chain(sum, value)
	}
	return sum
}

func rekey(r row, keys int) row {
	return row{Key: fmt.Sprint(r.Key[:len(r.Key)/2], mix(r.Value, len(r.Key))%keys), Value: r.Value}
}
