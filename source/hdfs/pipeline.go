package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// A NameNode goes on giving out a dead DataNode for up to ten minutes, and the
// library can neither exclude a node nor repair a pipeline. So the nodes of each
// new block are probed before the library sees them.
const (
	trustAliveFor = time.Second
	trustDeadFor  = time.Minute
	probeTimeout  = 5 * time.Second
)

// Fields of AddBlockRequestProto, AbandonBlockRequestProto, LocatedBlockProto,
// DatanodeInfoProto and DatanodeIDProto.
const (
	addClient  = 2
	addExclude = 4
	addFileID  = 5

	abandonBlock  = 1
	abandonPath   = 2
	abandonClient = 3
	abandonFileID = 4

	blockID     = 1
	blockOffset = 2
	blockNodes  = 3

	nodeID = 1

	idAddress  = 1
	idHostname = 2
	idPort     = 4
)

// addBlock returns a new block whose DataNodes all answer.
func (s *Store) addBlock(ctx context.Context, request wire.Message) (response []byte, err error) {
	var unreachable error
	err = s.persist(ctx, func() error {
		response, err = s.call(ctx, "addBlock", s.datanodes.excludeDead(request))
		if err != nil && noRoomForBlock.MatchString(err.Error()) {
			s.datanodes.forget() // some may be back
			if unreachable != nil {
				return unreachable
			}
			return errors.New("no DataNode can take a block: they are full or down; see `hdfs dfsadmin -report`")
		} else if err != nil {
			return err
		}
		block, err := wire.Parse(response, responseResult)
		if err != nil {
			return err
		}
		if unreachable = s.datanodes.checkAll(ctx, block.Repeated(blockNodes)); unreachable == nil {
			return nil
		}
		if err := s.abandon(ctx, request, block); err != nil {
			return err
		}
		return unreachable
	})
	return response, err
}

func (s *Store) abandon(ctx context.Context, addRequest wire.Message, block wire.Fields) error {
	add, err := wire.Parse(addRequest)
	if err != nil {
		return err
	}
	_, err = s.call(ctx, "abandonBlock", wire.Message{}.Bytes(abandonBlock, block.Bytes(blockID)).
		Text(abandonPath, add.Text(requestPath)).Text(abandonClient, add.Text(addClient)).Uint(abandonFileID, add.Uint(addFileID)))
	return err
}

// datanodes remembers which DataNodes answered a probe lately.
type datanodes struct {
	useHostname bool
	timeout     time.Duration

	mu       sync.Mutex
	verdicts map[string]verdict // by address
}

type verdict struct {
	node    []byte // an encoded DatanodeInfoProto
	err     error  // nil for a node that is alive
	expires time.Time
}

func (d *datanodes) excludeDead(request wire.Message) wire.Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, v := range d.verdicts {
		if v.err != nil && time.Now().Before(v.expires) {
			request = request.Bytes(addExclude, v.node)
		}
	}
	return request
}

// doubtAll has the nodes that were alive probed again.
func (d *datanodes) doubtAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for address, v := range d.verdicts {
		if v.err == nil {
			delete(d.verdicts, address)
		}
	}
}

func (d *datanodes) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.verdicts)
}

// checkAll returns the fault of one of the nodes, or nil if all are alive.
func (d *datanodes) checkAll(ctx context.Context, nodes [][]byte) (fault error) {
	results := make(chan error, len(nodes))
	for _, node := range nodes {
		go func() { results <- d.check(ctx, node) }()
	}
	for range nodes {
		if err := <-results; err != nil {
			fault = err
		}
	}
	return fault
}

func (d *datanodes) check(ctx context.Context, node []byte) error {
	id, err := wire.Parse(node, nodeID)
	if err != nil {
		return err
	}
	host := id.Text(idAddress)
	if d.useHostname {
		host = id.Text(idHostname)
	}
	address := net.JoinHostPort(host, strconv.FormatUint(id.Uint(idPort), 10))

	d.mu.Lock()
	v := d.verdicts[address]
	d.mu.Unlock()
	if time.Now().Before(v.expires) {
		return v.err
	}
	if err := probe(ctx, address, min(d.timeout, probeTimeout)); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		v = verdict{node, fmt.Errorf("cannot reach the DataNode at %s: %w", address, err), time.Now().Add(trustDeadFor)}
	} else {
		v = verdict{node, nil, time.Now().Add(trustAliveFor)}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.verdicts == nil {
		d.verdicts = map[string]verdict{}
	}
	d.verdicts[address] = v
	return v.err
}

// probe hangs up on a DataNode and waits for it to do the same. Connecting
// proves too little, since the kernel accepts for a process that is frozen.
func probe(ctx context.Context, address string, timeout time.Duration) error {
	conn, err := rpc.Dial(ctx, address, timeout)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := conn.CloseWrite(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, conn)
	return err
}
