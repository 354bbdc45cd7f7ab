package yarn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/stores"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

const (
	// eagerBeat is the heartbeat while a container is awaited.
	eagerBeat = 50 * time.Millisecond

	// insistence is how long an ask holds out for its host: a few heartbeats of a node.
	insistence = 3 * time.Second

	// lastWords is how long workers that have lost their driver may still write.
	lastWords = 3 * time.Second
)

// A master makes the launcher's wishes come true.
type master struct {
	briefing
	tokens   []rpc.Token
	yarn     *api.Master
	launcher *line

	wishes     wishes
	containers map[int64]*container // by the worker's number
	beat       api.Heartbeat        // what YARN is yet to hear
	news       news                 // and the launcher
	failed     chan loss            // to start
	unanswered bool                 // the last heartbeat
	avoided    int                  // how many hosts YARN has been told of
}

type container struct {
	ask   api.Ask
	since time.Time
	id    api.ContainerID // once it is granted
}

func runMaster(ctx context.Context, b briefing, tokens []rpc.Token) (err error) {
	m := &master{briefing: b, tokens: tokens, containers: map[int64]*container{}, failed: make(chan loss)}
	if m.yarn, err = api.Register(ctx, b.Site, tokens, ownHost()); err != nil {
		return err
	}
	conn, err := b.dial(ctx, masterNumber)
	if err != nil {
		return m.conclude(ctx, verdict{Text: err.Error()})
	}
	defer conn.Close()
	m.launcher = newLine(conn)
	_ = m.launcher.send(arrival{ownHost(), m.yarn.CountsCores}) // serve learns if it is gone
	if err := m.serve(ctx); err != nil {
		if _, refusal := m.yarn.Allocate(ctx, api.Heartbeat{}); isRefusal(refusal) {
			return err // another master has taken over, and needs the files
		}
		_ = m.launcher.send(news{Failure: err.Error()}) // it may be the one that is gone
		if len(m.containers) > 0 {
			time.Sleep(lastWords)
		}
		return m.conclude(ctx, verdict{Text: err.Error()})
	}
	if err := m.conclude(ctx, *m.wishes.Verdict); err != nil {
		return err
	}
	return m.launcher.send(news{Concluded: true})
}

// conclude deletes first, since the end of the application cancels its tokens.
func (m *master) conclude(ctx context.Context, v verdict) error {
	if err := removeFolders(ctx, stores.New(m.Site), m.Folders); err != nil {
		fmt.Fprintln(os.Stderr, "rddbatch: a later run will clean up:", err)
	}
	return m.yarn.Finish(ctx, v.Succeeded, v.Text)
}

// serve returns nil once the launcher has given its verdict.
func (m *master) serve(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop(nil)
	latest := make(chan wishes, 1)
	go func() { stop(m.listen(latest)) }()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case m.wishes = <-latest:
			if m.wishes.Verdict != nil {
				return nil
			}
		case l := <-m.failed:
			m.news.Losses = append(m.news.Losses, l)
		case <-time.After(m.pause()):
		}
		m.reconcile()
		granted, err := m.allocate(ctx)
		if err != nil {
			return err
		}
		// The launcher hears of a worker before that can call it.
		if err := m.launcher.send(m.news); err != nil {
			return errLauncherGone
		}
		m.news = news{}
		for _, c := range granted {
			starting.Go(func() { m.start(ctx, c) })
		}
	}
}

var errLauncherGone = errors.New("the launcher has gone away")

// listen keeps the newest wishes in latest, and never waits for their reader.
func (m *master) listen(latest chan wishes) error {
	for {
		var w wishes
		if m.launcher.receive(&w) != nil {
			return errLauncherGone
		}
		select {
		case <-latest:
		default:
		}
		latest <- w
	}
}

func (m *master) pause() time.Duration {
	for _, c := range m.containers {
		if c.id == "" {
			// A full queue is not asked twenty times a second for long.
			return min(max(time.Since(c.since)/20, eagerBeat), heartbeat)
		}
	}
	return 2 * heartbeat // wishes come sooner
}

// reconcile notes what must change for the containers to be those wished for.
func (m *master) reconcile() {
	m.beat.Progress = m.wishes.Progress
	if len(m.wishes.Avoid) > m.avoided { // YARN logs each time that it is told
		m.beat.Avoid, m.avoided = m.wishes.Avoid, len(m.wishes.Avoid)
	}
	for number, c := range m.containers {
		switch _, wished := m.wishes.Workers[number]; {
		case !wished && c.id != "":
			m.beat.Release = append(m.beat.Release, c.id)
			delete(m.containers, number)
		case !wished:
			c.ask.Withdrawn = true
			m.beat.Asks = append(m.beat.Asks, c.ask)
			delete(m.containers, number)
		case c.id == "" && c.ask.Strict && time.Since(c.since) > insistence:
			c.ask.Strict = false
			m.beat.Asks = append(m.beat.Asks, c.ask)
		}
	}
	for number, at := range m.wishes.Workers {
		if m.containers[number] == nil {
			ask := api.Ask{ID: number, Size: m.Size, Host: at.Host, Rack: at.Rack, Strict: at.Host != ""}
			m.containers[number] = &container{ask: ask, since: time.Now()}
			m.beat.Asks = append(m.beat.Asks, ask)
		}
	}
}

// allocate sends a heartbeat, and returns the containers to start. The job goes
// on while no ResourceManager answers.
func (m *master) allocate(ctx context.Context) (granted []api.Container, _ error) {
	allocation, err := m.yarn.Allocate(ctx, m.beat)
	if isRefusal(err) {
		return nil, fmt.Errorf("YARN refuses the master: %w", err)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "rddbatch:", err)
		m.unanswered = true
		return nil, nil
	}
	released := m.beat.Release
	m.beat, m.news.Granted = api.Heartbeat{}, map[int64]string{}
	for _, grant := range allocation.Granted {
		if c := m.containers[grant.Ask]; c != nil && c.id == "" {
			c.id, granted = grant.ID, append(granted, grant)
			m.news.Granted[grant.Ask] = grant.Node.Host
		} else { // the ask crossed its change
			m.beat.Release = append(m.beat.Release, grant.ID)
		}
	}
	for _, ending := range allocation.Ended {
		for number, c := range m.containers {
			if c.id == ending.ID {
				cause := fmt.Sprintf("its container ended with status %d: %s", ending.Status, explain(ending.Diagnostics))
				m.news.Losses = append(m.news.Losses, loss{number, cause, ending.Status == api.Preempted})
			}
		}
	}
	if m.unanswered {
		m.unanswered, m.avoided, m.beat.Release = false, 0, append(m.beat.Release, released...)
		m.repeatAsks()
	}
	return granted, nil
}

func isRefusal(err error) bool {
	_, answered := errors.AsType[*rpc.RemoteError](err)
	return answered
}

// repeatAsks serves a ResourceManager that may have heard none of them: a new
// one, or one that took the last heartbeat for a repeat and only repeated its answer.
func (m *master) repeatAsks() {
	for _, c := range m.containers {
		if c.id == "" {
			m.beat.Asks = append(m.beat.Asks, c.ask)
		}
	}
}

func (m *master) start(ctx context.Context, c api.Container) {
	if err := c.Start(ctx, m.launch(c.Ask, m.tokens)); err != nil {
		select {
		case m.failed <- loss{Worker: c.Ask, Cause: err.Error()}:
		case <-ctx.Done():
		}
	}
}
