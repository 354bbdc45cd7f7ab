package classes

import (
	"bytes"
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
		return out.Add(id, a.appendResult(nil))
	})
	AggregateCombiner = aggregate(func(a aggregator, key []byte, out *record.Builder) error {
		if items, ok := a.(interface{ partials() [][]byte }); ok {
			for _, value := range items.partials() {
				if err := out.Add(key, value); err != nil {
					return err
				}
			}
			return nil
		}
		return out.Add(key, a.appendResult(nil))
	})
)

// An aggregator folds the values of one key. Its result can be folded again,
// unless it has partials for that.
type aggregator interface {
	add(value []byte) error
	appendResult(dst []byte) []byte
}

var aggregators = []struct {
	name string
	make func() aggregator
}{
	{"LongValueSum", func() aggregator { return new(longSum) }},
	{"DoubleValueSum", func() aggregator { return new(doubleSum) }},
	{"LongValueMax", func() aggregator { return &longExtreme{math.MinInt64, true} }},
	{"LongValueMin", func() aggregator { return &longExtreme{math.MaxInt64, false} }},
	{"StringValueMax", func() aggregator { return &stringExtreme{sign: 1} }},
	{"StringValueMin", func() aggregator { return &stringExtreme{sign: -1} }},
	{"UniqValueCount", func() aggregator { return uniqueValues{} }},
	{"ValueHistogram", func() aggregator { return histogram{} }},
}

func newAggregator(key []byte) (aggregator, error) {
	name, _, found := bytes.Cut(key, []byte(":"))
	var known []string
	for _, a := range aggregators {
		if found && strings.EqualFold(a.name, string(name)) {
			return a.make(), nil
		}
		known = append(known, a.name)
	}
	return nil, fmt.Errorf("aggregate needs keys of the form Type:id, with a type among %s", strings.Join(known, ", "))
}

func aggregate(finish func(a aggregator, key []byte, out *record.Builder) error) Class {
	return Class{record.TextSchema, func(in record.Feed, out *record.Builder) error {
		var a aggregator
		return eachGroup(in,
			func(key []byte) (err error) { a, err = newAggregator(key); return err },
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
	sum := *s + longSum(n)
	if (sum < *s) != (n < 0) {
		return errors.New("the sum does not fit in 64 bits")
	}
	*s = sum
	return err
}

func (s *longSum) appendResult(dst []byte) []byte { return strconv.AppendInt(dst, int64(*s), 10) }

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

func (e *longExtreme) appendResult(dst []byte) []byte { return strconv.AppendInt(dst, e.best, 10) }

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

func (s *doubleSum) appendResult(dst []byte) []byte {
	return sequence.AppendJavaFloat(dst, float64(*s), 64)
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

func (e *stringExtreme) appendResult(dst []byte) []byte { return append(dst, e.best...) }

type uniqueValues map[string]bool

func (u uniqueValues) add(value []byte) error {
	if !u[string(value)] {
		u[string(value)] = true
	}
	return nil
}

func (u uniqueValues) appendResult(dst []byte) []byte {
	return strconv.AppendInt(dst, int64(len(u)), 10)
}

func (u uniqueValues) partials() (values [][]byte) {
	for _, value := range slices.Sorted(maps.Keys(u)) {
		values = append(values, []byte(value))
	}
	return values
}

type histogram map[string]*longSum

func (h histogram) add(value []byte) error {
	item, count := value, []byte("1")
	if tab := bytes.LastIndexByte(value, '\t'); tab >= 0 {
		item, count = value[:tab], value[tab+1:]
	}
	total := h[string(item)]
	if total == nil {
		total = new(longSum)
		h[string(item)] = total
	}
	return total.add(count)
}

func (h histogram) appendResult(dst []byte) []byte {
	var totals []int64
	var sum, squares float64
	for _, total := range h {
		totals = append(totals, int64(*total))
	}
	slices.Sort(totals)
	for _, total := range totals {
		sum += float64(total)
	}
	n := len(totals)
	mean := sum / float64(n)
	for _, total := range totals {
		difference := float64(total) - mean
		squares += float64(difference * difference) // the conversion forbids a fused operation
	}
	dst = fmt.Appendf(dst, "%d\t%d\t%d\t%d\t", n, totals[0], totals[n/2], totals[n-1])
	dst = append(sequence.AppendJavaFloat(dst, mean, 64), '\t')
	return sequence.AppendJavaFloat(dst, math.Sqrt(squares/float64(n)), 64)
}

func (h histogram) partials() (values [][]byte) {
	for _, item := range slices.Sorted(maps.Keys(h)) {
		values = append(values, h[item].appendResult([]byte(item+"\t")))
	}
	return values
}
