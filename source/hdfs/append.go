package hdfs

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// A block that is reopened must get a new generation stamp. Without one, a replica that
// missed the append passes for whole if it is reported before the file is closed, and
// may outlive the good ones. The library keeps the stamp, so we amend its request to the
// DataNodes. Where SASL hides that request, the data goes to a new block instead.

// Append adds the contents of r to a file that exists. It is not retried, and
// after a failure the file may have gained some of them.
func (s *Store) Append(ctx context.Context, path string, r io.Reader) error {
	status, err := s.status(ctx, path)
	if err == nil {
		err = checkLayout(status)
	}
	if err == nil {
		a := &appender{writer: writer{store: s, ctx: ctx, path: path, blockSize: int64(status.GetBlocksize())}}
		err = a.append(bufio.NewReader(r))
	}
	return s.fail("append", path, err)
}

// Fields of AppendRequestProto and AppendResponseProto; of AddBlockRequestProto and
// CompleteRequestProto alike; and of ExtendedBlockProto and LocatedBlockProto.
const (
	appendClient = 2
	appendFlags  = 3

	flagAppend   = 0x04
	flagNewBlock = 0x20

	appendedBlock  = 1
	appendedStatus = 2

	previousBlock = 3

	blockStamp    = 3
	blockLength   = 4
	blockStorages = 8
)

type appender struct {
	writer
	isEmpty bool
	last    []byte // the block that the file ended with, if the library is not to know it
}

func (a *appender) append(r *bufio.Reader) (err error) {
	if _, err = r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	a.isEmpty = err != nil
	if a.session, err = a.store.newSession(a.ctx, a.call); err != nil {
		return err
	}
	defer a.endSession()
	if a.file, err = a.session.client.Append(a.path); err != nil {
		return a.check(err)
	}
	var copyErr error
	if !a.isEmpty { // a terminal would be read past its end
		_, copyErr = io.Copy(&a.writer, r)
	}
	if a.session == nil {
		return a.err
	}
	// The file is closed even if r failed, or nobody could append for a minute.
	if err := a.finish(); err != nil {
		return err
	}
	return copyErr
}

func (a *appender) call(ctx context.Context, method string, request wire.Message) ([]byte, error) {
	switch method {
	case "append":
		if settings := &a.store.settings; a.isEmpty || settings.transferProtection != "" || settings.encryptTransfer {
			return a.openAfterLastBlock(ctx, request)
		}
		return a.reopenLastBlock(ctx, request)
	case "addBlock", "complete":
		if a.last != nil {
			request, a.last = request.Bytes(previousBlock, a.last), nil
		}
	case "abandonBlock":
		return nil, errors.New("the block may hold older data")
	}
	return a.writer.call(ctx, method, request)
}

// openAfterLastBlock hides the last block from the library, which would write to it.
func (a *appender) openAfterLastBlock(ctx context.Context, request wire.Message) ([]byte, error) {
	response, err := a.store.call(ctx, "append", request.Uint(appendFlags, flagAppend|flagNewBlock))
	if err != nil {
		return nil, err
	}
	opened, err := wire.Parse(response)
	located, locatedErr := wire.Parse(response, appendedBlock)
	a.last = located.Bytes(blockID)
	return wire.Message{}.Bytes(appendedStatus, opened.Bytes(appendedStatus)), errors.Join(err, locatedErr)
}

// reopenLastBlock shows the library the block with its new stamp, unless it is full.
func (a *appender) reopenLastBlock(ctx context.Context, request wire.Message) ([]byte, error) {
	response, err := a.store.call(ctx, "append", request)
	if err != nil {
		return nil, err
	}
	asked, askedErr := wire.Parse(request)
	located, err := wire.Parse(response, appendedBlock)
	if err = errors.Join(askedErr, err); err != nil || located.Bytes(blockID) == nil {
		return response, err
	}
	r := &restamping{client: asked.Text(appendClient), located: located, session: a.session}
	if err := r.fetchStamp(ctx); err != nil {
		return nil, err
	}
	block, err := wire.Parse(located.Bytes(blockID))
	a.sent, a.session.wrapNextConn = int64(block.Uint(blockLength)), r.wrap
	return wire.Message(response).Bytes(appendedBlock, wire.Message{}.Bytes(blockID, r.stamp)), err
}

// A restamping is the connection to the DataNodes of a reopened block.
type restamping struct {
	net.Conn
	session *session
	client  string
	located wire.Fields  // the block as it was
	stamp   wire.Message // amends it
	writes  int
}

func (r *restamping) fetchStamp(ctx context.Context) error {
	const block, client = 1, 2 // of UpdateBlockForPipelineRequestProto
	response, err := r.session.store.call(ctx, "updateBlockForPipeline", wire.Message{}.Bytes(block, r.located.Bytes(blockID)).Text(client, r.client))
	if err != nil {
		return err
	}
	updated, err := wire.Parse(response, responseResult, blockID)
	r.stamp = wire.Message{}.Uint(blockStamp, updated.Uint(blockStamp))
	return err
}

func (r *restamping) wrap(conn net.Conn) net.Conn {
	r.Conn = conn
	return r
}

// Write relies on the library sending its request in one piece, and no more until all
// the DataNodes have accepted that. Only then may the NameNode require the new stamp.
func (r *restamping) Write(p []byte) (int, error) {
	switch r.writes++; r.writes {
	case 1:
		return len(p), r.sendRequest(p)
	case 2:
		if err := r.tellNameNode(); err != nil {
			return 0, err
		}
	}
	return r.Conn.Write(p)
}

// sendRequest names the block by its old stamp, and leaves the new one as the latest.
func (r *restamping) sendRequest(p []byte) error {
	const (
		prefix, opWriteBlock = 3, 80 // a version of two bytes, and the operation
		header, base, block  = 1, 1, 1
	)
	if len(p) < prefix || p[prefix-1] != opWriteBlock {
		return errors.New("the request to the DataNode is not one to write a block")
	}
	request, size := protowire.ConsumeBytes(p[prefix:])
	if size < 0 {
		return protowire.ParseError(size)
	}
	old := wire.Message{}.Bytes(base, wire.Message{}.Bytes(block, r.located.Bytes(blockID)))
	_, err := r.Conn.Write(protowire.AppendBytes(slices.Clone(p[:prefix]), wire.Message(slices.Clone(request)).Bytes(header, old)))
	return err
}

func (r *restamping) tellNameNode() error {
	const client, oldBlock, newBlock, nodes, storages = 1, 2, 3, 4, 5 // of UpdatePipelineRequestProto
	block := r.located.Bytes(blockID)
	request := wire.Message{}.Text(client, r.client).Bytes(oldBlock, block).Bytes(newBlock, slices.Concat(block, r.stamp))
	for _, node := range r.located.Repeated(blockNodes) {
		info, err := wire.Parse(node)
		if err != nil {
			return err
		}
		request = request.Bytes(nodes, info.Bytes(nodeID))
	}
	for _, storage := range r.located.Repeated(blockStorages) {
		request = request.Bytes(storages, storage)
	}
	_, err := r.session.store.call(r.session.ctx, "updatePipeline", request)
	return err
}
