package rdd

import (
	"errors"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/exec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/sink"
)

// A request names a job, so that a worker can make the same one.
type request struct {
	Kind   requestKind
	Node   graph.ID // the job's subject
	Number int      // the input of an exchange, or the limit on records
	Stage  *sink.Stage

	Incidental bool // whether other jobs do the same work, so that it counts nothing
}

type requestKind int

const (
	toCount requestKind = iota + 1
	toCollect
	toPack
	toStage
	toMap
	toSample
)

// A briefing is a request, with what the worker does not yet know about it.
type briefing struct {
	Broadcasts map[graph.ID][]byte
	Calls      []*callRecord // each after those that it needs
	Nodes      []nodeState
	Request    request
}

// A nodeState is what the driver has found out or changed since a node was built.
type nodeState struct {
	ID         graph.ID
	Partitions int
	Storage    int32
	Decision   []byte // if it is news
}

// toldOfCall is what a worker knows about the nodes of a call.
type toldOfCall struct {
	decided map[graph.ID]bool
	asOf    map[graph.ID]int64 // the session's count of jobs when it last heard
}

// Describe implements [exec.Portable].
func (j job[R]) Describe(told exec.Told) ([]byte, error) {
	subject := j.subject
	if subject == nil {
		subject = j.node
	}
	b := briefing{Request: j.request, Broadcasts: map[graph.ID][]byte{}}
	b.Request.Node = subject.vertex.ID
	if j.request.Kind == 0 {
		return nil, subject.blame(errors.New("workers cannot run this action"))
	}
	if err := b.addCall(subject.origin, told, map[*call]bool{}); err != nil {
		return nil, subject.blame(err)
	}
	for id := range b.Broadcasts {
		told[id] = true
	}
	for _, c := range b.Calls {
		told[c.ID] = toldOfCall{map[graph.ID]bool{}, map[graph.ID]int64{}}
	}
	b.addState(subject, told, subject.session.jobs.Load())
	return codec.Marshal(b)
}

func (b *briefing) addCall(c *call, told exec.Told, added map[*call]bool) (err error) {
	if c == nil {
		return errUndefined
	}
	if told[c.ID] != nil || added[c] {
		return nil
	}
	added[c] = true
	for _, input := range c.inputs {
		if err := b.addCall(input.origin, told, added); err != nil {
			return err
		}
	}
	for _, s := range c.broadcasts {
		if told[s.id] == nil && b.Broadcasts[s.id] == nil {
			if b.Broadcasts[s.id], err = s.encode(); err != nil {
				return err
			}
		}
	}
	b.Calls = append(b.Calls, &c.callRecord)
	return nil
}

// addState adds the state of n and its ancestors, once for each job that the
// session starts, since [Persist] may have been called in between.
func (b *briefing) addState(n *node, told exec.Told, now int64) {
	id, known := n.vertex.ID, told[n.origin.ID].(toldOfCall)
	state := nodeState{ID: id, Partitions: n.vertex.Partitions, Storage: n.storage.Load()}
	if decision := n.encodedDecision.Load(); decision != nil && !known.decided[id] {
		state.Decision, known.decided[id] = *decision, true
	} else if known.asOf[id] == now {
		return
	}
	known.asOf[id] = now
	for _, parent := range n.parents {
		b.addState(parent, told, now)
	}
	if n.layoutFrom != nil {
		b.addState(n.layoutFrom, told, now)
	}
	b.Nodes = append(b.Nodes, state)
}

// Receive implements [exec.Portable].
func (j job[R]) Receive(value []byte, output *exec.Exported) (any, error) {
	if output != nil {
		return j.adopt(output), nil
	}
	return codec.Unmarshal[R](value)
}

// A reply is a job on a worker whose results go to the driver as bytes.
type reply[R any] struct{ job[R] }

func replyTo[R any](r request, j job[R]) reply[R] {
	j.request = r
	return reply[R]{j}
}

func (r reply[R]) Run(attempt *exec.Task) (any, error) {
	result, err := r.job.Run(attempt)
	if err != nil {
		return nil, err
	}
	encoded, err := codec.Marshal(result.(R))
	return encoded, Permanent(err)
}

// action returns the job that a request about n names.
func (n *node) action(r request) exec.Action {
	switch x := n.exchange; r.Kind {
	case toCount:
		return replyTo(r, countJob(n))
	case toCollect:
		return collectEncoded(n, r)
	case toPack:
		return packJob(n)
	case toStage:
		return replyTo(r, stageJob(n, *r.Stage))
	case toSample:
		return replyTo(r, x.sampleJob(&x.inputs[r.Number]))
	default:
		return x.mapJob(&x.inputs[r.Number])
	}
}

// forInput names a job that an exchange runs on one of its inputs.
func (j job[R]) forInput(kind requestKind, x *exchange, input int) job[R] {
	j.subject, j.request = x.node, request{Kind: kind, Number: input}
	return j
}
