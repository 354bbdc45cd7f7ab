package exec

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/graph"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/secret"
)

// A driver sends its worker a Setup and then orders. The worker sends reports,
// of which the first says that it is ready. Both run the same binary, so messages
// are encoded as Go values, each behind its length.
const (
	heartbeat = 2 * time.Second
	silence   = time.Minute // after which a worker counts as lost

	largestMessage = 2 << 30
)

// Setup is what a worker must know before its first task. It may hold secrets.
type Setup struct {
	// Folder is the URL under which workers leave map outputs for each other.
	Folder string

	// Program is for the function that [Serve] is given.
	Program []byte
}

// An order has one of its fields set.
type order struct {
	Launch                *launch
	Cancel                int64
	Uncache, Forget, Drop graph.ID // a node; what the program was told; a shuffle's inputs
	Secrets               []secret.Variable
}

type launch struct {
	ID                 int64
	Partition, Attempt int
	Work               []byte // from [Portable.Describe]

	// Inputs has nil for a shuffle whose outputs are as the worker last heard.
	Inputs map[graph.ID][]*Exported

	CountsKeys bool // as in [meter.Job]
}

// A report tells how an attempt ended. One without a task is a heartbeat.
type report struct {
	Task            int64
	Err             *remoteError
	Running         map[int64]meter.Traffic // in a heartbeat, by attempt
	Output          *Exported
	Value           []byte
	Counters        scheduler.Counters
	Usage           meter.Usage
	Cached, Evicted []scheduler.CachedPartition
	CacheCounters   map[scheduler.CachedPartition]scheduler.Counters
}

// A wire carries messages. Any goroutine may send, and one may receive.
type wire struct {
	in *bufio.Reader

	mu  sync.Mutex
	out *bufio.Writer
}

func newWire(stream io.ReadWriter) *wire {
	return &wire{in: bufio.NewReader(stream), out: bufio.NewWriter(stream)}
}

func send[T any](w *wire, message T) error {
	data, err := codec.Marshal(message)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.Write(binary.AppendUvarint(nil, uint64(len(data)))) // an error stays for Flush
	_, _ = w.out.Write(data)
	return w.out.Flush()
}

func receive[T any](w *wire) (message T, err error) {
	size, err := binary.ReadUvarint(w.in)
	if err != nil {
		return message, err
	}
	if size > 2*largestMessage { // a payload at its limit, and all that goes with it
		return message, fmt.Errorf("a message claims to have %d bytes", size)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(w.in, data); err != nil {
		return message, err
	}
	return codec.Unmarshal[T](data)
}

func checkSize(what string, payload []byte) error {
	if len(payload) > largestMessage {
		return fmt.Errorf("%s has %d bytes, and at most 2 GB can pass between driver and worker", what, len(payload))
	}
	return nil
}
