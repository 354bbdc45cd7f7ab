package codec

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

type event struct {
	id, count int64
	at        time.Time
	name      string
	weight    float64
	tags      []string
	note      string
	last      int
}

// randomEvents have numbers and texts of every length, and times of every kind.
func randomEvents(r *rand.Rand, n int) []event {
	number := func() int64 { return int64(r.Uint64()) >> r.IntN(64) }
	text := func() string { return strings.Repeat("ab\x00\xffc", 100)[r.IntN(5):][:r.IntN(1<<r.IntN(9))] }
	events := make([]event, n)
	for i := range events {
		at := time.Unix(number(), pick(r, 0, r.Int64N(1e9))).In(pick(r, time.UTC, time.UTC, time.FixedZone("", 60*r.IntN(3)+1)))
		events[i] = event{number(), number(), at, text(), r.Float64(), pick(r, nil, []string{text()}), text(), int(number())}
	}
	return events
}

func checkBatches[T any](t *testing.T, r *rand.Rand, values []T, stale T) {
	t.Helper()
	c, prefix, arena := must(Value[T]()), make([]byte, r.IntN(2)), new(Arena)
	data, bounds := c.AppendAll(nil, nil, prefix, values)
	got := make([]T, len(values))
	for i := range got {
		got[i] = stale
	}
	c.DecodeAll(data[:len(data):min(cap(data), len(data)+r.IntN(40))], bounds, len(prefix), got, arena)
	if clear(data); !reflect.DeepEqual(got, values) {
		t.Fatalf("a batch comes back as %v, want %v", got, values)
	}

	var variable T
	var decoded []T
	block := Block{Of: must(ValueAt(&variable))}
	got = got[:0]
	for i := range values {
		if variable = values[i]; block.Add() || i == len(values)-1 {
			decoded = DecodeBlock(decoded, block.Take(), arena)
			got = append(got, decoded...)
		}
	}
	if !reflect.DeepEqual(got, values) || block.Take() != nil {
		t.Fatalf("blocks come back as %v, want %v", got, values)
	}
}

func TestBatchesComeBackEqual(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		events := randomEvents(r, r.IntN(1<<r.IntN(11)))
		checkBatches(t, r, events, randomEvents(r, 1)[0])
		ids, names, others := make([]int64, len(events)), make([]string, len(events)), make([]everyValue, len(events)/8)
		for i, e := range events {
			ids[i], names[i] = e.id, e.name
		}
		for i := range others {
			fill(r, reflect.ValueOf(&others[i]).Elem(), []float64{0, -1.5})
		}
		checkBatches(t, r, ids, 1)
		checkBatches(t, r, names, "stale")
		checkBatches(t, r, others, everyValue{S: []string{"stale"}})
		checkBatches(t, r, make([]struct{}, len(events)), struct{}{})
	}
}

// FuzzDecodeAll checks that whatever Decode takes, DecodeAll takes for the same value.
func FuzzDecodeAll(f *testing.F) {
	c := must(Value[event]())
	for _, e := range randomEvents(rand.New(rand.NewPCG(4, 4)), 5) {
		f.Add(c.Append(nil, &e))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		attempt := func(decode func(into []event)) []byte {
			defer func() { _ = recover() }()
			into := make([]event, 1)
			decode(into)
			return c.Append(nil, &into[0])
		}
		want := attempt(func(into []event) { c.Decode(data, &into[0], new(Arena)) })
		got := attempt(func(into []event) { c.DecodeAll(data, []uint32{0, uint32(len(data))}, 0, into, new(Arena)) })
		if want != nil && !bytes.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}
