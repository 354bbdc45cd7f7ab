package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// MasterTokenKind is the kind of the token that only an application's master has.
const MasterTokenKind = "YARN_AM_RM_TOKEN"

// A Master is an application's line to the scheduler. It is for one goroutine.
type Master struct {
	// CountsCores is false for a scheduler that fills nodes by memory alone.
	CountsCores bool

	rpc        *rpc.Client
	protection rpc.Protection
	token      rpc.Token
	nodeTokens map[NodeID]rpc.Token // each is sent only once
	responseID uint64
	host       string
}

// Register announces the master that runs on host.
func Register(ctx context.Context, site conf.Config, tokens []rpc.Token, host string) (*Master, error) {
	i := slices.IndexFunc(tokens, func(t rpc.Token) bool { return t.Kind == MasterTokenKind })
	if i < 0 {
		return nil, errors.New("YARN gave the master no token")
	}
	options, optionsErr := managerOptions(site, "ApplicationMasterProtocolPB", "scheduler.address", "8030")
	level, err := protection(site)
	if err = cmp.Or(optionsErr, err); err != nil {
		return nil, err
	}
	m := &Master{protection: level, token: tokens[i], nodeTokens: map[NodeID]rpc.Token{}, host: host}
	options.Token = &rpc.TokenLogin{Token: func() rpc.Token { return m.token }, Protection: level}
	m.rpc = rpc.NewClient(options)
	return m, m.register(ctx)
}

func (m *Master) register(ctx context.Context) error {
	const host, port, noPort = 1, 2, 1<<64 - 1
	const resourceTypes, cpu = 7, 1 // which is listed last
	m.responseID = 0
	answer, err := call(ctx, m.rpc, "registerApplicationMaster", wire.Message{}.Text(host, m.host).Uint(port, noPort))
	m.CountsCores = answer.Uint(resourceTypes) == cpu
	if remote, ok := errors.AsType[*rpc.RemoteError](err); ok && remote.Repeated && isException(err, "InvalidApplicationMasterRequestException") {
		return nil // the attempt whose answer was lost has done it
	}
	return err
}

// An Ask is a request for one container. It replaces the last with its ID.
type Ask struct {
	ID         int64
	Size       Resource
	Host, Rack string // or empty, for anywhere
	Strict     bool   // whether only the host will do
	Withdrawn  bool
}

// Fields of ResourceRequestProto and PriorityProto.
const (
	askPriority = 1
	askPlace    = 2
	askSize     = 3
	askCount    = 4
	askRelaxed  = 5
	askID       = 8

	priorityValue = 1
)

// encode returns a request for each level, as a host alone is never served.
func (a Ask) encode() (requests []wire.Message) {
	count := uint64(1)
	if a.Withdrawn {
		count = 0
	}
	for level, place := range []string{a.Host, a.Rack, "*"} {
		if place != "" {
			requests = append(requests, wire.Message{}.Bytes(askPriority, wire.Message{}.Uint(priorityValue, 1)).Text(askPlace, place).
				Bytes(askSize, a.Size.encode()).Uint(askCount, count).Bool(askRelaxed, level == 0 || !a.Strict).Uint(askID, uint64(a.ID)))
		}
	}
	return requests
}

// A ContainerID is an encoded ContainerIdProto.
type ContainerID string

// A Heartbeat is what has changed since the last one.
type Heartbeat struct {
	Asks     []Ask
	Release  []ContainerID
	Avoid    []string // hosts
	Progress float32
}

// An Allocation is the answer to a heartbeat.
type Allocation struct {
	Granted []Container
	Ended   []Ending
}

// A Container has been granted, and waits to be started.
type Container struct {
	ID   ContainerID
	Ask  int64
	Node NodeID

	token []byte
	login rpc.TokenLogin
}

// An Ending tells how a container ended.
type Ending struct {
	ID          ContainerID
	Status      int32
	Diagnostics string
}

// Preempted is the status of a container that the scheduler took back.
const Preempted = -102

// Fields of AllocateRequestProto, ResourceBlacklistRequestProto and AllocateResponseProto.
const (
	beatAsks       = 1
	beatRelease    = 2
	beatAvoid      = 3
	beatResponseID = 4
	beatProgress   = 5

	avoidAdditions = 1

	answerResponseID = 2
	answerGranted    = 3
	answerEnded      = 4
	answerNodeTokens = 9
	answerOwnToken   = 12
)

// ErrForgotten says that a new ResourceManager has taken over. The master has
// registered with it, and must repeat its open asks.
var ErrForgotten = errors.New("the ResourceManager has been replaced")

// Allocate sends a heartbeat. After an error the same one may be sent again.
func (m *Master) Allocate(ctx context.Context, beat Heartbeat) (Allocation, error) {
	request := wire.Message{}.Uint(beatResponseID, m.responseID).Float(beatProgress, beat.Progress)
	for _, ask := range beat.Asks {
		for _, encoded := range ask.encode() {
			request = request.Bytes(beatAsks, encoded)
		}
	}
	for _, id := range beat.Release {
		request = request.Text(beatRelease, string(id))
	}
	var avoid wire.Message
	for _, host := range beat.Avoid {
		avoid = avoid.Text(avoidAdditions, host)
	}
	answer, err := call(ctx, m.rpc, "allocate", request.Bytes(beatAvoid, avoid))
	if isForgotten(err) {
		err = cmp.Or(m.register(ctx), ErrForgotten)
	}
	if err != nil {
		return Allocation{}, err
	}
	m.responseID = answer.Uint(answerResponseID)
	tokenErr := m.keepTokens(answer)
	granted, grantErr := parseEach(answer, answerGranted, m.parseContainer)
	ended, err := parseEach(answer, answerEnded, func(f wire.Fields) (Ending, error) {
		const id, diagnostics, status = 1, 3, 4
		return Ending{ContainerID(f.Text(id)), int32(f.Uint(status)), f.Text(diagnostics)}, nil
	})
	return Allocation{granted, ended}, cmp.Or(tokenErr, grantErr, err)
}

func isForgotten(err error) bool { return isException(err, "ApplicationMasterNotRegisteredException") }

func (m *Master) keepTokens(answer wire.Fields) (err error) {
	if answer.Bytes(answerOwnToken) != nil {
		if m.token, err = rpc.ParseToken(answer, answerOwnToken); err != nil {
			return err
		}
	}
	_, err = parseEach(answer, answerNodeTokens, func(f wire.Fields) (_ struct{}, err error) {
		const nodeField, tokenField = 1, 2
		node, nodeErr := parseNodeID(f, nodeField)
		m.nodeTokens[node], err = rpc.ParseToken(f, tokenField)
		return struct{}{}, cmp.Or(nodeErr, err)
	})
	return err
}

func (m *Master) parseContainer(f wire.Fields) (Container, error) {
	const id, nodeField, token, ask = 1, 2, 6, 8
	node, err := parseNodeID(f, nodeField)
	nodeToken := m.nodeTokens[node]
	login := rpc.TokenLogin{Token: func() rpc.Token { return nodeToken }, Protection: m.protection}
	return Container{ContainerID(f.Text(id)), int64(f.Uint(ask)), node, f.Bytes(token), login}, err
}

// Finish ends the application with a final status.
func (m *Master) Finish(ctx context.Context, succeeded bool, diagnostics string) error {
	const (
		diagnosticsField, statusField = 1, 3
		statusSucceeded, statusFailed = 1, 2
	)
	request := wire.Message{}.Text(diagnosticsField, diagnostics).Uint(statusField, statusFailed)
	if succeeded {
		request = request.Uint(statusField, statusSucceeded)
	}
	for {
		err := callUntilDone(ctx, m.rpc, "finishApplicationMaster", request)
		if !isForgotten(err) {
			return err
		}
		if err := m.register(ctx); err != nil {
			return err
		}
	}
}

// Start has the container's NodeManager run something in it.
func (c Container) Start(ctx context.Context, launch Launch) error {
	const (
		requests, launchField, tokenField = 1, 1, 2
		failures, exception, message      = 3, 2, 1
	)
	client := rpc.NewClient(rpc.Options{
		Name: "NodeManager", Protocol: protocolPrefix + "ContainerManagementProtocolPB", Addresses: []string{c.Node.String()},
		Token: &c.login, Timeout: timeout, Patience: time.Second, // another node will do
	})
	defer client.Close()
	request := wire.Message{}.Bytes(launchField, launch.encode()).Bytes(tokenField, c.token)
	response, err := call(ctx, client, "startContainers", wire.Message{}.Bytes(requests, request))
	if err != nil || response.Bytes(failures) == nil {
		return err
	}
	failure, err := wire.Parse(response.Bytes(failures), exception)
	return cmp.Or[error](err, &rpc.RemoteError{Message: failure.Text(message)})
}
