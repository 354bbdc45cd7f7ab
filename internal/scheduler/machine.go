package scheduler

import (
	"errors"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/graph"
)

// A machine is all the scheduler's state. Only handle may enter it.
type machine struct {
	Config
	post   func(message func())
	now    time.Time
	lastID int64

	workers []*worker
	live    map[place]int // how many workers each host and rack has

	jobs   []*job // oldest first
	turns  []*job // the same, sorted by their claim to the next slot
	ending []*job // ended by the current message

	shuffles map[graph.ID]*stage
	caches   map[graph.ID]*cache

	stale    bool      // the plan must be made again
	freed    []*worker // workers that have gained a free slot
	offerAll bool      // tasks may have become fit for any idle worker
	tainted  int       // attempts that still run on data that has changed

	alarms    []alarm // soonest first
	timerAt   time.Time
	stopTimer func() bool
}

type worker struct {
	Worker
	attempts []*attempt
	removed  bool
}

func (w *worker) hasRoom() bool { return !w.removed && len(w.attempts) < w.Slots }

type alarm struct {
	at   time.Time
	ring func()
}

func newMachine(c Config, post func(func())) *machine {
	return &machine{
		Config:   c,
		post:     post,
		live:     map[place]int{},
		shuffles: map[graph.ID]*stage{},
		caches:   map[graph.ID]*cache{},
	}
}

// handle applies one message and all that follows from it.
func (m *machine) handle(message func()) {
	m.now = m.Clock.Now()
	message()
	if m.stale {
		m.plan()
	}
	for _, j := range m.ending {
		m.windDown(j)
	}
	m.ending = nil
	m.dispatch()
	m.setTimer()
}

func (m *machine) newID() int64 {
	m.lastID++
	return m.lastID
}

func (m *machine) addWorker(spec Worker) {
	m.removeWorker(spec.ID, errors.New("it was replaced"))
	w := &worker{Worker: spec}
	m.workers = append(m.workers, w)
	m.freed = append(m.freed, w)
	for _, p := range w.places() {
		m.live[p]++
	}
}

// after calls ring in a later message, unless all jobs end first.
func (m *machine) after(d time.Duration, ring func()) {
	at := m.now.Add(d)
	i, _ := slices.BinarySearchFunc(m.alarms, at, func(a alarm, at time.Time) int { return a.at.Compare(at) })
	m.alarms = slices.Insert(m.alarms, i, alarm{at, ring})
}

// offerAfter has the idle workers look for tasks again after d.
func (m *machine) offerAfter(d time.Duration) {
	m.after(d, func() { m.offerAll = true })
}

// setTimer keeps the one timer set for the first alarm.
func (m *machine) setTimer() {
	if len(m.jobs) == 0 {
		m.alarms = nil
	}
	if m.stopTimer != nil {
		if len(m.alarms) > 0 && m.alarms[0].at.Equal(m.timerAt) {
			return
		}
		m.stopTimer()
		m.stopTimer = nil
	}
	if len(m.alarms) > 0 {
		m.timerAt = m.alarms[0].at
		m.stopTimer = m.Clock.AfterFunc(m.timerAt.Sub(m.now), func() { m.post(m.ringAlarms) })
	}
}

func (m *machine) ringAlarms() {
	m.timerAt = time.Time{}
	for len(m.alarms) > 0 && !m.alarms[0].at.After(m.now) {
		ring := m.alarms[0].ring
		m.alarms[0] = alarm{}
		m.alarms = m.alarms[1:]
		ring()
	}
}

// without removes x from list, in place.
func without[T comparable](list []T, x T) []T {
	if i := slices.Index(list, x); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}
