// Package sinktest checks that publishing is safe on a store.
//
// It plays a job in each mode and makes each store operation go wrong in turn:
// refused, done with the reply lost, or the last before the run is killed or
// frozen. It then does the same to the recovery. Each time it checks what readers
// can see, and that a rerun gives every row once and leaves nothing else behind.
package sinktest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/source"
)

// A Place is where the checks write.
type Place struct {
	Resolver source.Resolver

	// Root returns the URL of a new, empty folder that lasts as long as the test.
	Root func(t *testing.T) string

	// OpenUploads names the open uploads below a URL. It is nil if the store has none.
	OpenUploads func(t *testing.T, url string) []string

	// Sample, if above 1, tries one fault in so many, picked from a seed. The full
	// set is some thousands of small jobs.
	Sample int
}

// Run runs the checks.
func Run(t *testing.T, place Place) {
	for i, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p := &player{scenario: s, t: t, place: place, root: place.Root(t), random: rand.New(rand.NewPCG(uint64(i), 0))}
			p.each(func(at int) bool { return p.failOnce(refused, at) })
			p.each(func(at int) bool { return p.failOnce(replyLost, at) })
			p.each(p.kill)
			if s.name == "replace" {
				p.each(p.wakeAfterRival)
				p.each(p.wakeDuringRecovery)
			}
			t.Logf("%d trials", p.trials)
		})
	}
}

// A player plays one scenario many times.
type player struct {
	scenario
	t      *testing.T
	place  Place
	root   string
	random *rand.Rand
	trials int
}

// each calls try with the number of each operation until there is no such one.
func (p *player) each(try func(at int) (reached bool)) {
	stride := max(p.place.Sample, 1)
	for at := 1 + p.random.IntN(stride); try(at); {
		at += stride
	}
}

func (p *player) newTrial() *trial {
	p.trials++
	tr := &trial{scenario: p.scenario, t: p.t, place: p.place, root: fmt.Sprintf("%s/%d", p.root, p.trials)}
	tr.setUp()
	return tr
}

func (p *player) failOnce(kind fault, at int) bool {
	tr := p.newTrial()
	hit, err := tr.inject(kind, at, tr.run)
	if !hit {
		tr.checkClean(p.after)
		return false
	}
	tr.checkReaders()
	needsRecovery := err != nil && strings.Contains(err.Error(), "rddbatch recover")
	for _, w := range p.writes {
		want := p.before
		if err == nil {
			want = p.after
		}
		if got := tr.snapshot().within(w.output); !needsRecovery && !maps.Equal(got, want.within(w.output)) {
			tr.failf("the run returned %v, and left %q", err, got)
		}
	}
	tr.checkRerun()
	return true
}

func (p *player) kill(at int) bool {
	tr := p.newTrial()
	if hit, _ := tr.inject(killed, at, tr.run); !hit {
		return false
	}
	publishing := tr.checkReaders()
	tr.checkRerun()
	if publishing {
		p.each(func(again int) bool { return p.killRecovery(at, again) })
	}
	return true
}

func (p *player) killRecovery(at, again int) bool {
	tr := p.newTrial()
	_, _ = tr.inject(killed, at, tr.run)
	if again%2 == 1 {
		tr.rotate()
	}
	hit, _ := tr.inject(killed, again, tr.recover)
	tr.checkReaders()
	tr.must(tr.recover(p.place.Resolver))
	tr.checkClean(p.before, p.after)
	return hit
}
