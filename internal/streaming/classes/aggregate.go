package classes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
)

// The reducer and the combiner of `-reducer aggregate`, whose keys are Type:id.
var (
	AggregateReducer = aggregate(func(a aggregator, key []byte, out *record.Builder) error {
		_, id, _ := bytes.Cut(key, []byte(":"))
		return addResult(a, id, out)
	})
	AggregateCombiner = aggregate(func(a aggregator, key []byte, out *record.Builder) error {
		if distinct, ok := a.(interface {
			partials(emit func(value []byte) error) error
		}); ok {
			return distinct.partials(func(value []byte) error { return out.Add(key, value) })
		}
		return addResult(a, key, out)
	})
)

func addResult(a aggregator, key []byte, out *record.Builder) error {
	result, err := a.result()
	if err != nil {
		return err
	}
	return out.Add(key, result)
}

// An aggregator folds the values of one key. Its result can be folded again,
// unless it has partials for that.
type aggregator interface {
	add(value []byte) error
	result() ([]byte, error)
}

var aggregators = []struct {
	name string
	make func(*tally) aggregator
}{
	{"LongValueSum", func(*tally) aggregator { return new(longSum) }},
	{"DoubleValueSum", func(*tally) aggregator { return new(doubleSum) }},
	{"LongValueMax", func(*tally) aggregator { return &longExtreme{math.MinInt64, true} }},
	{"LongValueMin", func(*tally) aggregator { return &longExtreme{math.MaxInt64, false} }},
	{"StringValueMax", func(*tally) aggregator { return &stringExtreme{sign: 1} }},
	{"StringValueMin", func(*tally) aggregator { return &stringExtreme{sign: -1} }},
	{"UniqValueCount", func(items *tally) aggregator { return uniqueValues{items} }},
	{"ValueHistogram", func(items *tally) aggregator { return histogram{items} }},
}

func newAggregator(key []byte, items *tally) (aggregator, error) {
	name, _, found := bytes.Cut(key, []byte(":"))
	var known []string
	for _, a := range aggregators {
		if found && strings.EqualFold(a.name, string(name)) {
			return a.make(items), nil
		}
		known = append(known, a.name)
	}
	return nil, fmt.Errorf("aggregate needs keys of the form Type:id, with a type among %s", strings.Join(known, ", "))
}

func aggregate(finish func(a aggregator, key []byte, out *record.Builder) error) Class {
	return Class{record.TextSchema, func(task Task, in record.Feed, out *record.Builder) error {
		items := newTally(task.Context, task.Disk)
		defer items.reset()
		var a aggregator
		return eachGroup(in,
			func(key []byte) (err error) { a, err = newAggregator(key, items); return err },
			func(value []byte) error { return a.add(value) },
			func(key []byte) error { return finish(a, key, out) })
	}}
}

func parseLong(value []byte) (int64, error) {
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.80q is not a 64-bit integer", value)
	}
	return n, nil
}

type longSum int64

func (s *longSum) add(value []byte) error {
	n, err := parseLong(value)
	return cmp.Or(err, s.addInt(n))
}

func (s *longSum) addInt(n int64) error {
	sum := *s + longSum(n)
	if (sum < *s) != (n < 0) {
		return errors.New("the sum does not fit in 64 bits")
	}
	*s = sum
	return nil
}

func (s *longSum) result() ([]byte, error) { return strconv.AppendInt(nil, int64(*s), 10), nil }

type longExtreme struct {
	best    int64
	largest bool
}

func (e *longExtreme) add(value []byte) error {
	n, err := parseLong(value)
	if (n > e.best) == e.largest {
		e.best = n
	}
	return err
}

func (e *longExtreme) result() ([]byte, error) { return strconv.AppendInt(nil, e.best, 10), nil }

type doubleSum float64

func (s *doubleSum) add(value []byte) error {
	x, ok := parseJavaDouble(string(bytes.TrimFunc(value, func(r rune) bool { return r <= ' ' })))
	if !ok {
		return fmt.Errorf("%.80q is not a number", value)
	}
	*s += doubleSum(x)
	return nil
}

// parseJavaDouble differs from Go in its names, its suffixes and underscores.
func parseJavaDouble(text string) (float64, bool) {
	switch text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity", "-Infinity":
	default:
		if text == "" || strings.ContainsAny(text, "_nN") {
			return 0, false
		}
		if strings.ContainsAny(text[len(text)-1:], "dDfF") {
			text = text[:len(text)-1]
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

func (s *doubleSum) result() ([]byte, error) {
	return sequence.AppendJavaFloat(nil, float64(*s), 64), nil
}

type stringExtreme struct {
	best []byte
	sign int
	set  bool
}

func (e *stringExtreme) add(value []byte) error {
	if !e.set || record.CompareUTF16(value, e.best) == e.sign {
		e.best, e.set = append(e.best[:0], value...), true
	}
	return nil
}

func (e *stringExtreme) result() ([]byte, error) { return e.best, nil }

type uniqueValues struct{ items *tally }

func (u uniqueValues) add(value []byte) error { return u.items.add(value, 0) }

func (u uniqueValues) result() ([]byte, error) {
	var n int64
	err := u.items.drain(func([]byte, int64) error { n++; return nil })
	return strconv.AppendInt(nil, n, 10), err
}

func (u uniqueValues) partials(emit func([]byte) error) error {
	return u.items.drain(func(item []byte, _ int64) error { return emit(item) })
}

type histogram struct{ items *tally }

func (h histogram) add(value []byte) error {
	tab := bytes.LastIndexByte(value, '\t')
	if tab < 0 {
		return h.items.add(value, 1)
	}
	count, err := parseLong(value[tab+1:])
	if err != nil {
		return err
	}
	return h.items.add(value[:tab], count)
}

// result describes the totals of the items: their number, least, median, greatest,
// mean and standard deviation.
func (h histogram) result() ([]byte, error) {
	n, itemsWith := 0, map[int64]int{} // there are far fewer distinct totals than items
	if err := h.items.drain(func(_ []byte, total int64) error { n++; itemsWith[total]++; return nil }); err != nil {
		return nil, err
	}
	totals := slices.Sorted(maps.Keys(itemsWith))
	var median int64
	var sum, squares float64
	rank := 0
	for _, total := range totals {
		for range itemsWith[total] { // one by one, to round as Hadoop does
			if rank == n/2 {
				median = total
			}
			rank, sum = rank+1, sum+float64(total)
		}
	}
	mean := sum / float64(n)
	for _, total := range totals {
		for range itemsWith[total] {
			difference := float64(total) - mean
			squares += float64(difference * difference) // the conversion forbids a fused operation
		}
	}
	text := fmt.Appendf(nil, "%d\t%d\t%d\t%d\t", n, totals[0], median, totals[len(totals)-1])
	text = append(sequence.AppendJavaFloat(text, mean, 64), '\t')
	return sequence.AppendJavaFloat(text, math.Sqrt(squares/float64(n)), 64), nil
}

func (h histogram) partials(emit func([]byte) error) error {
	var value []byte
	return h.items.drain(func(item []byte, total int64) error {
		value = strconv.AppendInt(append(append(value[:0], item...), '\t'), total, 10)
		return emit(value)
	})
}
