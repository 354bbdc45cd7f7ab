package rdd_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/rddbatch/rddbatch/rdd"
)

type rows = *rdd.Dataset[row]

// An operator is one step of a random graph, on datasets and in the model. It
// has two inputs, and a number n from 0 to 7, to use or ignore.
type operator struct {
	name  string
	real  func(a, b rows, n int) rows
	model func(a, b model, n int) model
}

// partitionsOf is the count that a wide operator asks for: often none.
func partitionsOf(n int) int { return max(0, 2*n-7) }

func optionsOf(n int, opts ...rdd.Option) []rdd.Option {
	if partitionsOf(n) > 0 {
		opts = append(opts, rdd.Partitions(partitionsOf(n)))
	}
	return opts
}

func copiesOf(r row) []row { return slices.Repeat([]row{r}, r.Value%3) }

func orMissing(o rdd.Optional[int]) int {
	if !o.OK {
		return missing
	}
	return o.Value
}

func digestGroup(values iter.Seq[int]) int { return digest(slices.Collect(values)) }

func unchanged(a, _ model, _ int) model     { return a }
func unpartitioned(a, _ model, _ int) model { return a.keeping(nil) }

var byLastByte = rdd.CustomPartitioner(3, lastByte)

var operators = slices.Concat(narrowOperators, keyedOperators, sortingOperators, twoSidedOperators, driverOperators, faults)

var narrowOperators = []operator{
	{"Map",
		func(a, _ rows, n int) rows { return rdd.Map(a, func(r row) row { return rekey(r, 1<<n) }) },
		func(a, _ model, n int) model { return a.mapped(func(r row) []row { return []row{rekey(r, 1<<n)} }) }},
	{"MapErr, MapToPair",
		func(a, _ rows, _ int) rows {
			same := rdd.MapErr(a, func(r row) (row, error) { return r, nil })
			return rdd.MapToPair(same, func(r row) (string, int) { return r.Key, r.Value })
		}, unpartitioned},
	{"FlatMap",
		func(a, _ rows, _ int) rows {
			return rdd.FlatMap(a, func(r row) iter.Seq[row] { return slices.Values(copiesOf(r)) })
		},
		func(a, _ model, _ int) model { return a.mapped(copiesOf) }},
	{"Filter",
		func(a, _ rows, n int) rows { return rdd.Filter(a, func(r row) bool { return r.Value%(n+2) != 0 }) },
		func(a, _ model, n int) model {
			return model{slices.DeleteFunc(slices.Clone(a.rows), func(r row) bool { return r.Value%(n+2) == 0 }), a.order}
		}},
	{"MapValues",
		func(a, _ rows, n int) rows { return rdd.MapValues(a, func(v int) int { return mix(v, n) }) },
		func(a, _ model, n int) model {
			return a.mapped(func(r row) []row { return []row{{Key: r.Key, Value: mix(r.Value, n)}} }).keeping(a.order)
		}},
	{"Values, KeyBy",
		func(a, _ rows, _ int) rows {
			return rdd.KeyBy(rdd.Values(a), func(v int) string { return fmt.Sprint(v) })
		},
		func(a, _ model, _ int) model {
			return a.mapped(func(r row) []row { return []row{{Key: fmt.Sprint(r.Value), Value: r.Value}} })
		}},
	{"Keys, ZipWithIndex",
		func(a, _ rows, _ int) rows {
			return rdd.MapValues(rdd.ZipWithIndex(rdd.Keys(a)), func(i int64) int { return int(i % 1009) })
		},
		func(a, _ model, _ int) model {
			i := -1
			return a.mapped(func(r row) []row { i++; return []row{{Key: r.Key, Value: i % 1009}} })
		}},
	{"Keys, Pipe",
		func(a, _ rows, _ int) rows {
			return rdd.MapToPair(rdd.Pipe(rdd.Keys(rdd.Coalesce(a, 2)), "cat"), func(key string) (string, int) { return key, len(key) })
		},
		func(a, _ model, _ int) model {
			return a.mapped(func(r row) []row { return []row{{Key: r.Key, Value: len(r.Key)}} })
		}},
	{"Union",
		func(a, b rows, _ int) rows { return rdd.Union(a, b) },
		func(a, b model, _ int) model { return model{rows: slices.Concat(a.rows, b.rows)} }},
	{"Coalesce", func(a, _ rows, n int) rows { return rdd.Coalesce(a, n+1) }, unpartitioned},
	{"Sample", func(a, _ rows, n int) rows { return rdd.Sample(a, 1, uint64(n)) }, unchanged},
	{"Persist", func(a, _ rows, n int) rows { return rdd.Persist(a, rdd.MemoryOnly+rdd.StorageLevel(n%3)) }, unchanged},
}

var keyedOperators = []operator{
	{"ReduceByKey",
		func(a, _ rows, n int) rows { return rdd.ReduceByKey(a, chain, optionsOf(n)...) },
		func(a, _ model, n int) model { return a.folded(partitionsOf(n), chained) }},
	{"AggregateByKey",
		func(a, _ rows, n int) rows {
			add := func(list []int, v int) []int { return append(list, v) }
			merge := func(a, b []int) []int { return append(a, b...) }
			return rdd.MapValues(rdd.AggregateByKey(a, func() []int { return nil }, add, merge, optionsOf(n)...), digest)
		},
		func(a, _ model, n int) model { return a.folded(partitionsOf(n), digest) }},
	{"CombineByKey",
		func(a, _ rows, n int) rows {
			type ends struct{ first, last int }
			both := rdd.CombineByKey(a, func(v int) ends { return ends{v, v} },
				func(e ends, v int) ends { return ends{e.first, v} },
				func(a, b ends) ends { return ends{a.first, b.last} }, optionsOf(n)...)
			return rdd.MapValues(both, func(e ends) int { return mix(e.first, e.last) })
		},
		func(a, _ model, n int) model {
			return a.folded(partitionsOf(n), func(v []int) int { return mix(v[0], v[len(v)-1]) })
		}},
	{"GroupByKey",
		func(a, _ rows, n int) rows { return rdd.MapValues(rdd.GroupByKey(a, optionsOf(n)...), digestGroup) },
		func(a, _ model, n int) model { return a.folded(partitionsOf(n), digest) }},
	{"MapGroups",
		func(a, _ rows, n int) rows {
			opts := optionsOf(n, rdd.OrderValuesBy(func(v int) string { return fmt.Sprint(v % 20) }))
			if n%2 == 1 {
				opts = append(opts, rdd.Descending())
			}
			return rdd.MapGroups(a, func(_ string, v iter.Seq[int]) int { return digestGroup(v) + digestGroup(v) }, opts...)
		},
		func(a, _ model, n int) model {
			return a.folded(partitionsOf(n), func(v []int) int {
				slices.SortStableFunc(v, func(a, b int) int { return (1 - n%2*2) * cmp.Compare(fmt.Sprint(a%20), fmt.Sprint(b%20)) })
				return 2 * digest(v)
			})
		}},
	{"Distinct",
		func(a, _ rows, n int) rows { return rdd.Distinct(a, optionsOf(n)...) },
		func(a, _ model, _ int) model { return asSets(a, model{}, func(int, int) int { return 1 }) }},
}

var sortingOperators = []operator{
	{"Repartition", func(a, _ rows, n int) rows { return rdd.Repartition(a, n+1) }, unpartitioned},
	{"PartitionBy hash",
		func(a, _ rows, n int) rows { return rdd.PartitionBy(a, rdd.HashPartitioner(n%3+1)) },
		func(a, _ model, _ int) model { return a.sortedByKey(hashOrder) }},
	{"PartitionBy range",
		func(a, _ rows, n int) rows { return rdd.PartitionBy(a, rdd.RangePartitioner(n+1)) },
		func(a, _ model, _ int) model { return a.sortedByKey(strings.Compare).keeping(strings.Compare) }},
	{"PartitionBy custom",
		func(a, _ rows, _ int) rows { return rdd.PartitionBy(a, byLastByte) },
		func(a, _ model, _ int) model { return a.sortedByKey(lastByteOrder).keeping(lastByteOrder) }},
	{"SortByKey",
		func(a, _ rows, n int) rows { return rdd.SortByKey(a, optionsOf(n)...) },
		func(a, _ model, _ int) model { return a.sortedByKey(strings.Compare).keeping(strings.Compare) }},
	{"SortByKey descending",
		func(a, _ rows, n int) rows { return rdd.SortByKey(a, optionsOf(n, rdd.Descending())...) },
		func(a, _ model, _ int) model {
			return a.sortedByKey(func(a, b string) int { return strings.Compare(b, a) })
		}},
	{"SortBy",
		func(a, _ rows, n int) rows {
			return rdd.SortBy(a, func(r row) float64 { return float64(r.Value%50 - 25) }, optionsOf(n)...)
		},
		func(a, _ model, _ int) model { return a.sorted(func(a, b row) int { return a.Value%50 - b.Value%50 }) }},
}

var twoSidedOperators = []operator{
	{"Join",
		func(a, b rows, n int) rows {
			return rdd.MapValues(rdd.Join(a, b, optionsOf(n)...), func(s rdd.Sides[int, int]) int { return mix(s.Left, s.Right) })
		},
		func(a, b model, n int) model { return cogrouped(a, b, partitionsOf(n), joined(false, false)) }},
	{"LeftJoin",
		func(a, b rows, n int) rows {
			return rdd.MapValues(rdd.LeftJoin(a, b, optionsOf(n)...), func(s rdd.Sides[int, rdd.Optional[int]]) int { return mix(s.Left, orMissing(s.Right)) })
		},
		func(a, b model, n int) model { return cogrouped(a, b, partitionsOf(n), joined(true, false)) }},
	{"FullJoin",
		func(a, b rows, n int) rows {
			return rdd.MapValues(rdd.FullJoin(a, b, optionsOf(n)...), func(s rdd.Sides[rdd.Optional[int], rdd.Optional[int]]) int {
				return mix(orMissing(s.Left), orMissing(s.Right))
			})
		},
		func(a, b model, n int) model { return cogrouped(a, b, partitionsOf(n), joined(true, true)) }},
	{"CoGroup",
		func(a, b rows, n int) rows {
			return rdd.MapValues(rdd.CoGroup(a, b, optionsOf(n)...), func(s rdd.Sides[iter.Seq[int], iter.Seq[int]]) int {
				return mix(digestGroup(s.Right), digestGroup(s.Left))
			})
		},
		func(a, b model, n int) model {
			return cogrouped(a, b, partitionsOf(n), func(l, r []int) []int { return []int{mix(digest(r), digest(l))} })
		}},
	{"Subtract",
		func(a, b rows, n int) rows { return rdd.Subtract(a, b, optionsOf(n)...) },
		func(a, b model, _ int) model { return asSets(a, b, func(l, r int) int { return l * (1 - min(r, 1)) }) }},
	{"Intersection",
		func(a, b rows, n int) rows { return rdd.Intersection(a, b, optionsOf(n)...) },
		func(a, b model, _ int) model { return asSets(a, b, func(l, r int) int { return min(l, r, 1) }) }},
}

// These take the driver's part, so come between builders: see recipe.build.
var driverOperators = []operator{
	{"Checkpoint", nil, unchanged},
	{"Broadcast", nil, func(a, _ model, n int) model {
		return a.mapped(func(r row) []row { return []row{{Key: r.Key, Value: mix(r.Value%5, n)}} }).keeping(a.order)
	}},
}

// loseNewestFile deletes what is most likely an input of a worker's task.
func loseNewestFile(folder string) {
	var newest fs.FileInfo
	for _, entry := range must(os.ReadDir(folder)) {
		if info, err := entry.Info(); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest = info
		}
	}
	if newest != nil {
		_ = os.Remove(filepath.Join(folder, newest.Name())) // it may have been freed meanwhile
	}
}

var faults = []operator{
	{"kill the worker",
		func(a, _ rows, n int) rows {
			return inTasks(a, func(t *rdd.Task) error {
				if rdd.OnWorker(t) && t.Attempt() == 0 && t.Partition() == n%2 {
					return syscall.Kill(os.Getpid(), syscall.SIGKILL)
				}
				return nil
			})
		}, unpartitioned},
	{"fail halfway",
		func(a, _ rows, n int) rows {
			return rdd.MapPartitions(a, func(t *rdd.Task, records iter.Seq[row], yield func(row) bool) error {
				for r := range records {
					switch doomed := t.Attempt() == 0 && r.Value%8 == n; {
					case doomed && n%2 == 0:
						return errors.New("an injected fault")
					case doomed:
						panic("an injected fault")
					case !yield(r):
						return nil
					}
				}
				return nil
			})
		}, unpartitioned},
	{"lose a map output",
		func(a, _ rows, _ int) rows {
			var once sync.Once
			return inTasks(a, func(t *rdd.Task) error {
				if rdd.OnWorker(t) && t.Attempt() == 0 {
					once.Do(func() { loseNewestFile(a.Session().Config().TempDir) })
				} else if outputs := rdd.MapOutputsOf(t); len(outputs) > 0 {
					once.Do(outputs[rand.IntN(len(outputs))].Free)
				}
				return nil
			})
		}, unpartitioned},
}
