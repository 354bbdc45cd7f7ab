package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	library "github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/proto"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

const (
	// requestPath is the first field of nearly every request, and responseResult
	// that of every response.
	requestPath    = 1
	responseResult = 1

	// Fields of GetListingRequestProto and DirectoryListingProto.
	listStartAfter   = 2
	listNeedLocation = 3

	listingEntries   = 1
	listingRemaining = 2

	typeFolder = 1
)

func about(path string) wire.Message { return wire.Message{}.Text(requestPath, path) }

// Stat describes the file or folder at path, and a file's blocks.
func (s *Store) Stat(ctx context.Context, path string) (source.File, error) {
	file, err := s.stat(ctx, path)
	return file, s.fail("stat", path, err)
}

func (s *Store) stat(ctx context.Context, path string) (source.File, error) {
	status, err := s.status(ctx, path)
	if err != nil {
		return source.File{}, err
	}
	// Only a listing has the blocks, in every version of Hadoop.
	if !isFolder(status) {
		entries, _, err := s.listPage(ctx, path, nil, true)
		if err != nil {
			return source.File{}, err
		}
		if isListingOfFile(entries) {
			status = entries[0].FileStatus
		}
	}
	return s.describe(ctx, path, status)
}

// List describes the children of dir, and their blocks, sorted by name.
func (s *Store) List(ctx context.Context, dir string) ([]source.File, error) {
	files, err := s.list(ctx, dir)
	return files, s.fail("list", dir, err)
}

func (s *Store) list(ctx context.Context, dir string) (files []source.File, _ error) {
	err := s.eachChild(ctx, dir, true, func(child entry) error {
		file, err := s.describe(ctx, path.Join(dir, string(child.GetPath())), child.FileStatus)
		if err == nil {
			files = append(files, file)
		} else if !isMissing(err) {
			return fmt.Errorf("%s: %w", child.GetPath(), err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The NameNode compares signed bytes, which puts é before a.
	slices.SortFunc(files, func(a, b source.File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

// An entry is one status in a listing.
type entry struct {
	*library.FileStatus
	encoded []byte
}

// eachChild visits the children of dir, page by page, in the NameNode's order.
func (s *Store) eachChild(ctx context.Context, dir string, withBlocks bool, visit func(entry) error) (err error) {
	var last []byte
	for more := true; more; {
		var entries []entry
		if entries, more, err = s.listPage(ctx, dir, last, withBlocks); err != nil {
			return err
		}
		if isListingOfFile(entries) {
			return retry.Permanent(syscall.ENOTDIR)
		}
		for _, child := range entries {
			if err := visit(child); err != nil {
				return err
			}
			last = child.GetPath()
		}
	}
	return nil
}

func (s *Store) listPage(ctx context.Context, dir string, after []byte, withBlocks bool) (entries []entry, more bool, err error) {
	listing, err := s.lookUp(ctx, "getListing", about(dir).Bytes(listStartAfter, after).Bool(listNeedLocation, withBlocks))
	if err != nil {
		return nil, false, err
	}
	page, err := wire.Parse(listing)
	if err != nil {
		return nil, false, err
	}
	for _, encoded := range page.Repeated(listingEntries) {
		status := &library.FileStatus{}
		if err := proto.Unmarshal(encoded, status); err != nil {
			return nil, false, err
		}
		entries = append(entries, entry{status, encoded})
	}
	if more = page.Uint(listingRemaining) > 0; more && entries == nil {
		return nil, false, errors.New("the NameNode sent an empty page of an unfinished listing")
	}
	return entries, more, nil
}

func isListingOfFile(entries []entry) bool {
	return len(entries) == 1 && len(entries[0].GetPath()) == 0
}

func isFolder(status *library.FileStatus) bool { return status.GetFileType() == typeFolder }

// status describes path without its blocks.
func (s *Store) status(ctx context.Context, path string) (*library.FileStatus, error) {
	encoded, err := s.lookUp(ctx, "getFileInfo", about(path))
	if err != nil {
		return nil, err
	}
	status := &library.FileStatus{}
	return status, proto.Unmarshal(encoded, status)
}

// lookUp makes a call whose result is absent if the path is.
func (s *Store) lookUp(ctx context.Context, method string, request wire.Message) ([]byte, error) {
	response, err := s.call(ctx, method, request)
	if isMissing(err) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	fields, err := wire.Parse(response)
	if err == nil && fields.Bytes(responseResult) == nil {
		err = fs.ErrNotExist
	}
	return fields.Bytes(responseResult), err
}

func (s *Store) describe(ctx context.Context, path string, status *library.FileStatus) (source.File, error) {
	file := source.File{
		Path:      path,
		IsDir:     isFolder(status),
		Size:      int64(status.GetLength()),
		ModTime:   time.UnixMilli(int64(status.GetModificationTime())),
		BlockSize: int64(status.GetBlocksize()),
	}
	locations := status.GetLocations()
	blocks := locations.GetBlocks()
	if last := locations.GetLastBlock(); last != nil && locations.GetUnderConstruction() && checkLayout(status) == nil {
		var err error
		if file.Size, err = s.sizeWhileOpen(ctx, file); err != nil {
			return source.File{}, err
		}
		if len(blocks) == 0 || blocks[len(blocks)-1].GetOffset() < last.GetOffset() {
			blocks = append(blocks, last)
		}
	}
	file.Version = version(status, file.Size)

	end := file.Size
	for _, located := range slices.Backward(blocks) {
		block := source.Block{Offset: int64(located.GetOffset()), Length: end - int64(located.GetOffset())}
		for _, node := range located.GetLocs() {
			block.Replicas = append(block.Replicas, source.Replica{Host: node.GetId().GetHostName(), Rack: node.GetLocation()})
		}
		if block.Length > 0 {
			file.Blocks, end = append(file.Blocks, block), block.Offset
		}
	}
	slices.Reverse(file.Blocks)
	return file, nil
}

// sizeWhileOpen returns the length of a file that its writer has not closed.
// The NameNode's figure leaves out the last block, so a DataNode is asked.
func (s *Store) sizeWhileOpen(ctx context.Context, file source.File) (size int64, err error) {
	err = s.persist(ctx, func() error {
		located, err := s.locate(ctx, file.Path, file.Size, 0)
		if err == nil {
			size = located.size
			located.close()
		}
		return err
	})
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, source.ErrChanged) {
		return file.Size, nil // that is no reason not to list it, and Open will fail too
	}
	return size, err
}

// version holds the file's id, which a replacement does not share.
func version(status *library.FileStatus, size int64) string {
	return fmt.Sprintf("%d-%d-%d", status.GetFileId(), status.GetModificationTime(), size)
}
