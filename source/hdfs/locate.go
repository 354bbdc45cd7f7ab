package hdfs

import (
	"context"
	"errors"
	"io"
	"math"
	"sort"

	library "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/source"
)

// A locatedFile is an open file that knows the blocks of one range, and has read
// nothing yet.
type locatedFile struct {
	*session
	file   *library.FileReader
	status *library.FileStatus
	size   int64 // with what has been flushed to an unfinished block

	offset, length    int64
	ignoresUnfinished bool
	unfinishedAt      *int64 // the offset of the block that is being written, if any
}

func (s *Store) locate(ctx context.Context, path string, offset, length int64) (_ *locatedFile, err error) {
	l := &locatedFile{offset: offset, length: length}
	if l.session, err = s.newSession(ctx, l.call); err != nil {
		return nil, err
	}
	if err := l.open(path); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *locatedFile) open(path string) (err error) {
	if l.file, err = l.client.Open(path); err != nil {
		return l.cause(err)
	}
	if isFolder(l.status) {
		return source.ErrChanged
	}
	err = l.fetchBlocks()
	if remote := library.Error(nil); errors.As(err, &remote) && remote.Exception() == replicaNotFound {
		l.ignoresUnfinished, l.unfinishedAt = true, nil // the writer never began its last block
		err = l.fetchBlocks()
	}
	if err != nil {
		return err
	}
	if l.unfinishedAt != nil && !l.reaches(*l.unfinishedAt) {
		return errUnrecovered
	}
	// The blocks were fetched by path, and may be those of a newer file.
	after, err := l.store.status(l.ctx, path)
	if err != nil {
		return err
	}
	if after.GetFileId() != l.status.GetFileId() {
		return source.ErrChanged
	}
	l.status, l.size = after, l.measure()
	return nil
}

const replicaNotFound = "org.apache.hadoop.hdfs.server.datanode.ReplicaNotFoundException"

// fetchBlocks relies on the library doing so at the first Read, even an empty one.
func (l *locatedFile) fetchBlocks() error {
	if _, err := l.file.Read(nil); !errors.Is(err, io.EOF) {
		return l.cause(err)
	}
	return nil
}

var errUnrecovered = errors.New("the file was left open, and a DataNode that has restarted since cannot tell its length; " +
	"close it with `hdfs debug recoverLease -path FILE`")

// reaches reports whether the length that the library has learnt from a DataNode
// is at least offset. One that has restarted gives its block the length -1, which
// the library would hide behind the NameNode's figure.
func (l *locatedFile) reaches(offset int64) bool {
	status := l.file.Stat().Sys().(*library.FileStatus)
	defer func(length *uint64) { status.Length = length }(status.Length)
	status.Length = new(uint64(math.MaxUint64)) // -1
	_, err := l.file.Seek(offset, io.SeekStart)
	return err == nil
}

// measure returns the length that the library has learnt from the DataNodes,
// which it reveals only by how far it lets us seek.
func (l *locatedFile) measure() int64 {
	known := int64(l.status.GetLength())
	isPastEnd := func(extra int) bool {
		_, err := l.file.Seek(known+int64(extra)+1, io.SeekStart)
		return err != nil
	}
	if isPastEnd(0) {
		return known
	}
	// The writer may have finished a block since the status was fetched.
	return known + int64(sort.Search(2*int(l.status.GetBlocksize()), isPastEnd))
}

// Fields of GetBlockLocationsRequestProto and LocatedBlocksProto.
const (
	locateOffset = 2
	locateLength = 3

	locatedBlocks            = 2
	locatedUnderConstruction = 3
	locatedLastBlock         = 4
)

func (l *locatedFile) call(ctx context.Context, method string, request wire.Message) ([]byte, error) {
	switch method {
	case "getFileInfo":
		return l.getFileInfo(ctx, request)
	case "getBlockLocations":
		return l.getBlockLocations(ctx, request)
	}
	return l.store.call(ctx, method, request)
}

// getFileInfo stops the library before it acts on a layout that we refuse.
func (l *locatedFile) getFileInfo(ctx context.Context, request wire.Message) ([]byte, error) {
	encoded, err := l.store.lookUp(ctx, "getFileInfo", request)
	if err != nil {
		return nil, err
	}
	l.status = &library.FileStatus{}
	if err := proto.Unmarshal(encoded, l.status); err != nil {
		return nil, err
	}
	return wire.Message{}.Bytes(responseResult, encoded), checkLayout(l.status)
}

// getBlockLocations asks for our range alone, where the library would fetch
// every block of a huge file for each split.
func (l *locatedFile) getBlockLocations(ctx context.Context, request wire.Message) ([]byte, error) {
	response, err := l.store.call(ctx, "getBlockLocations", request.Uint(locateOffset, uint64(l.offset)).Uint(locateLength, uint64(l.length)))
	if err != nil {
		return nil, err
	}
	located, err := wire.Parse(response, responseResult)
	if err != nil || !located.Bool(locatedUnderConstruction) {
		return response, err
	}
	// The library takes the last block in the list for the unfinished one, but the
	// NameNode sends that apart.
	amendment := wire.Message{}.Bool(locatedUnderConstruction, false)
	if last := located.Bytes(locatedLastBlock); last != nil && !l.ignoresUnfinished {
		block, err := wire.Parse(last)
		if err != nil {
			return nil, err
		}
		l.unfinishedAt = new(int64(block.Uint(blockOffset)))
		amendment = wire.Message{}.Bytes(locatedBlocks, last)
	}
	return wire.Message(response).Bytes(responseResult, amendment), nil
}
