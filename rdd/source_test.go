package rdd_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

type place int

func (p place) Index() int { return int(p) }

// mirror answers all five questions. Partition i holds the numbers of its
// parent's partition 3-i, under the key i.
type mirror struct {
	parent      *rdd.Dataset[int]
	places      []place
	partitioner *rdd.Partitioner
	listings    atomic.Int64
}

func newMirror(parent *rdd.Dataset[int]) *mirror {
	return &mirror{parent: parent, places: []place{0, 1, 2, 3}, partitioner: rdd.CustomPartitioner(4, func(key int) int { return key })}
}

func (m *mirror) Partitions(context.Context) ([]place, error) {
	m.listings.Add(1)
	return m.places, nil
}

func (m *mirror) Compute(t *rdd.Task, p place, yield func(intPair) bool) error {
	return rdd.Compute(t, m.parent, 3-int(p), func(n int) bool { return yield(intPair{int(p), n}) })
}

func (m *mirror) Dependencies() []rdd.Dependency {
	return []rdd.Dependency{rdd.DependOn(m.parent, func(p int) []int { return []int{3 - p} })}
}

func (m *mirror) Partitioner() *rdd.Partitioner { return m.partitioner }

func (*mirror) PreferredLocations(p place) rdd.Locations {
	return rdd.Locations{Hosts: []string{fmt.Sprint("host", p%2)}}
}

func TestASourceWithAllFiveProperties(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	m := newMirror(rdd.Repartition(generate(s, 8, 1), 4))
	d := rdd.FromSource(s, m)
	wantEqual(t, "listings before an action", m.listings.Load(), 0)

	sums := rdd.ReduceByKey(d, plus)
	wantEqual(t, "sums", collected(t, sums), []intPair{{0, 13}, {1, 9}, {2, 5}, {3, 1}})
	wantEqual(t, "stages", stagesOf(t, sums), 2)
	wantEqual(t, "keys, coalesced by host", collected(t, rdd.Coalesce(rdd.Keys(sums), 2)), []int{0, 2, 1, 3})
	wantEqual(t, "listings", m.listings.Load(), 1)
}

func TestASourceIsChecked(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	for want, spoil := range map[string]func(*mirror){
		"place 1 has the index 2": func(m *mirror) { m.places = []place{0, 2, 1, 3} },
		"its partitioner has 4":   func(m *mirror) { m.places = m.places[:3] },
		"which has 2":             func(m *mirror) { m.parent = generate(s, 8, 2) },
		"only a custom one":       func(m *mirror) { m.partitioner = rdd.HashPartitioner(4) },
		"keys are of type int":    func(m *mirror) { m.partitioner = byLastByte },
	} {
		m := newMirror(generate(s, 8, 4))
		spoil(m)
		wantErrorWith(t, countError(t, rdd.FromSource(s, m)), "FromSource at source_test.go", want)
	}
}

func TestASourceWhoseKeysAreNotWhereItSaysFails(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	m := newMirror(generate(s, 8, 4))
	m.partitioner = rdd.CustomPartitioner(4, func(key int) int { return 3 - key })
	d := rdd.FromSource(s, m)
	wantErrorWith(t, countError(t, rdd.Join(d, d)), "its partitioner puts in")
	wantErrorWith(t, countError(t, rdd.ReduceByKey(d, plus)), "its partitioner puts in")
}

func TestASourceIsNotBlamedForItsParent(t *testing.T) {
	s := sessionFor(t, rdd.Config{})
	failing := rdd.MapErr(generate(s, 8, 4), func(int) (int, error) { return 0, rdd.Permanent(errBadLine) })
	err := countError(t, rdd.FromSource(s, newMirror(failing)))
	wantErrorWith(t, err, "failed: MapErr at")
}
