package sinktest

import (
	"errors"
	"maps"

	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// A sleeper is a run that is frozen at one operation. To others it looks long
// dead, but its own clock will not warn it: only the store can stop it.
type sleeper struct {
	*injector
	ended chan error
}

// freeze starts a job and waits until it is frozen. It returns nil if the job
// ends first.
func (tr *trial) freeze(at int, job func(source.Resolver) error) *sleeper {
	s := &sleeper{&injector{Resolver: tr.place.Resolver, fault: frozen, at: at}, make(chan error, 1)}
	s.asleep, s.wake, s.landed = make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() { s.ended <- job(s.injector) }()
	select {
	case err := <-s.ended:
		tr.must(err)
		return nil
	case <-s.asleep:
		tr.story = append(tr.story, "frozen at "+s.reached())
		return s
	}
}

// asRival lets a job take the runs that were there before it for dead.
func asRival(job func(source.Resolver) error) func(source.Resolver) error {
	return func(resolver source.Resolver) error {
		return job(&injector{Resolver: resolver, stale: true, own: map[string]bool{}})
	}
}

func (tr *trial) checkWoken(err error) {
	if err != nil && !errors.Is(err, sink.ErrHeld) {
		tr.failf("the woken run failed with %v", err)
	}
}

// checkCleanButForMarker allows for the one delete that an object store cannot fence.
func (tr *trial) checkCleanButForMarker(allowed ...files) {
	if _, uploads := tr.store.(source.Uploader); uploads {
		for _, want := range allowed {
			unmarked := maps.Clone(want)
			delete(unmarked, "out/_SUCCESS")
			allowed = append(allowed, unmarked)
		}
	}
	tr.checkClean(allowed...)
}

// wakeAfterRival wakes a run once another has taken its lease and published.
func (p *player) wakeAfterRival(at int) bool {
	tr := p.newTrial()
	s := tr.freeze(at, tr.run)
	if s == nil {
		return false
	}
	err := asRival(func(resolver source.Resolver) error {
		return run(p.t.Context(), resolver, tr.root, []write{{"out", options(sink.Replace), files{"part-0.csv": "rival"}}})
	})(p.place.Resolver)
	close(s.wake)
	tr.checkWoken(<-s.ended)
	tr.must(err)
	if at == 1 { // it had not even filed its claim, so it simply ran second
		tr.checkClean(p.after)
	} else {
		tr.checkCleanButForMarker(files{"out/_SUCCESS": "", "out/part-0.csv": "rival"})
	}
	return true
}

// wakeDuringRecovery lets a run's request land at each point of its recovery.
func (p *player) wakeDuringRecovery(at int) bool {
	reached := true
	p.each(func(again int) bool {
		tr := p.newTrial()
		s := tr.freeze(at, tr.run)
		if reached = s != nil; !reached {
			return false
		}
		var recovery *sleeper
		if tr.snapshot().hasJournal() {
			// The first three writes are the claim, the turn and the ousting.
			recovery = tr.freeze(3+again, asRival(tr.recover))
		}
		close(s.wake)
		if <-s.landed; recovery != nil {
			close(recovery.wake)
			if err := <-recovery.ended; err != nil { // the woken run's cleaning up may get in its way
				tr.story = append(tr.story, err.Error())
			}
		}
		tr.checkWoken(<-s.ended)
		tr.must(tr.recover(p.place.Resolver))
		tr.checkCleanButForMarker(p.before, p.after)
		return recovery != nil
	})
	return reached
}
