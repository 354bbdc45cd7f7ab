package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/source"
)

const (
	// packetSize is how much the library sends at once. Handing it exactly that
	// keeps its own buffer small.
	packetSize = 64 << 10

	// writerMemory covers our buffer, the library's, and its packets in flight.
	writerMemory = 4 * packetSize

	abortTimeout = 5 * time.Second
	fileMode     = fs.FileMode(0o666)
)

// Fields of CreateRequestProto and HdfsFileStatusProto.
const (
	createFlags    = 4
	createParents  = 5
	createUnmasked = 9

	flagCreate    = 1
	flagOverwrite = 2

	statusFileID = 13
)

// Create starts a file at path. Once it is closed, the file is on the disks of as
// many DataNodes as its replication asks for and the cluster can offer.
//
// If a DataNode dies while it holds the current block, Write or Close fails with
// an error that is not permanent. Writing the file again avoids that node.
func (s *Store) Create(ctx context.Context, name string) (source.Writer, error) {
	return s.create(&writer{store: s, ctx: ctx, path: name})
}

func (s *Store) create(w *writer) (source.Writer, error) {
	err := s.checkFolder(w.ctx, path.Dir(w.path))
	if err == nil {
		err = w.create()
	}
	if err != nil {
		return nil, s.fail("create", w.path, err)
	}
	memory.From(w.ctx).Reserve(writerMemory)
	return w, nil
}

type writer struct {
	store     *Store
	ctx       context.Context
	path      string
	isScratch bool

	session *session // nil after a fault
	file    *library.FileWriter
	fileID  uint64

	blockSize int64 // the file's own
	sent      int64 // from the start of a block

	buffer  []byte
	hasSent bool  // so the buffer no longer holds the whole file
	err     error // the first fault, or fs.ErrClosed
	ended   bool
}

func (w *writer) create() error {
	session, err := w.store.newSession(w.ctx, w.call)
	if err != nil {
		return err
	}
	settings := &w.store.settings
	w.session, w.blockSize, w.sent = session, settings.blockSize, 0
	replication := settings.replication
	if w.isScratch {
		replication = min(replication, scratchReplicas)
	}
	w.file, err = session.client.CreateFile(w.path, replication, w.blockSize, fileMode&^settings.umask)
	return w.check(err)
}

func (w *writer) call(ctx context.Context, method string, request wire.Message) ([]byte, error) {
	switch method {
	case "create":
		request = request.Uint(createFlags, flagCreate|flagOverwrite).Bool(createParents, true).Bytes(createUnmasked, permission(fileMode))
		response, err := w.store.call(ctx, method, request)
		if err != nil {
			return nil, err
		}
		status, err := wire.Parse(response, responseResult)
		w.fileID = status.Uint(statusFileID)
		return response, err
	case "addBlock":
		return w.store.addBlock(ctx, request)
	case "complete":
		return w.complete(ctx, request)
	}
	return w.store.call(ctx, method, request)
}

// complete waits until the DataNodes have reported the last block. The library
// would give up at once, and leave the file open.
func (w *writer) complete(ctx context.Context, request wire.Message) (response []byte, err error) {
	unreported := errors.New("the DataNodes have not reported the last block to the NameNode")
	err = w.store.persist(ctx, func() error {
		if response, err = w.store.call(ctx, "complete", request); err != nil {
			return err
		}
		if fields, err := wire.Parse(response); err != nil || fields.Bool(responseResult) {
			return err
		}
		return unreported
	})
	if errors.Is(err, unreported) {
		return nil, unreported // not permanent: other DataNodes may do better
	}
	return response, err
}

// check ends the session if the library has failed, and returns the cause.
func (w *writer) check(err error) error {
	if err == nil {
		return nil
	}
	if err = w.session.cause(err); library.IsErrWritePipelineFailed(err) {
		w.store.datanodes.doubtAll()
		err = fmt.Errorf("a DataNode failed during the write: %w", errors.Unwrap(err))
	}
	w.endSession()
	return err
}

func (w *writer) endSession() {
	if w.session == nil {
		return
	}
	// With the session cancelled this calls no server. It stops the goroutines
	// that serve an unfinished block.
	w.session.cancel()
	if w.file != nil {
		_ = w.file.Abandon()
	}
	w.session.close()
	w.session = nil
}

func (w *writer) Write(p []byte) (int, error) {
	rest := p
	for len(rest) > 0 && w.err == nil {
		switch {
		case len(w.buffer) == packetSize:
			w.err, w.buffer = w.send(w.buffer), w.buffer[:0]
		case len(w.buffer) == 0 && len(rest) > packetSize:
			w.err, rest = w.send(rest[:packetSize]), rest[packetSize:]
		default:
			n := min(len(rest), packetSize-len(w.buffer))
			w.buffer, rest = append(w.buffer, rest[:n]...), rest[n:]
		}
	}
	return len(p) - len(rest), w.store.fail("write", w.path, w.err)
}

// send syncs each block that it fills, since a DataNode syncs only the one in hand.
func (w *writer) send(p []byte) error {
	w.hasSent = true
	for len(p) > 0 {
		n, err := w.file.Write(p[:min(int64(len(p)), w.blockSize-w.sent%w.blockSize)])
		if p, w.sent = p[n:], w.sent+int64(n); err == nil && w.sent%w.blockSize == 0 {
			err = w.sync()
		}
		if err != nil {
			return w.check(err)
		}
	}
	return nil
}

func (w *writer) sync() error {
	if w.isScratch {
		return nil
	}
	return w.file.Sync()
}

func (w *writer) Close() error {
	err := w.err
	switch {
	case err != nil:
	case w.hasSent:
		err = w.finish()
	default:
		// Small files, such as journals, are not written by tasks that can be rerun.
		err = w.store.persist(w.ctx, w.finish)
	}
	if err != nil {
		w.Abort()
	}
	w.end()
	return w.store.fail("close", w.path, err)
}

// finish sends the buffer and completes the file, which it starts again if an
// earlier attempt failed.
func (w *writer) finish() error {
	if w.session == nil {
		if err := w.create(); err != nil {
			return err
		}
	}
	if err := w.send(w.buffer); err != nil {
		return err
	}
	if err := w.check(w.sync()); err != nil {
		return err
	}
	return w.check(w.file.Close())
}

func (w *writer) Abort() {
	if w.ended {
		return
	}
	w.end()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortTimeout)
	defer cancel()
	// Another writer may have replaced the file by now.
	if status, err := w.store.status(ctx, w.path); err == nil && status.GetFileId() == w.fileID {
		_ = w.store.RemoveAll(ctx, w.path) // Abort has nobody to tell
	}
}

func (w *writer) end() {
	if !w.ended {
		w.endSession()
		memory.From(w.ctx).Release(writerMemory)
		w.ended, w.err = true, fs.ErrClosed
	}
}
