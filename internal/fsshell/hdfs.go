package fsshell

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

// An hdfsSystem calls the NameNode itself, for what jobs have no need of. Its
// listings leave out the blocks, which makes them much cheaper than the store's.
type hdfsSystem struct {
	*hdfs.Store
	ctx context.Context
}

// A request has a path and then up to two arguments, and a response one result.
const (
	requestPath    = 1
	firstArgument  = 2
	secondArgument = 3
	responseResult = 1
)

// Fields of HdfsFileStatusProto and FsPermissionProto.
const (
	statusType        = 1
	statusName        = 2
	statusLength      = 3
	statusPermission  = 4
	statusOwner       = 5
	statusGroup       = 6
	statusModified    = 7
	statusAccessed    = 8
	statusReplication = 10
	statusBlockSize   = 11

	permissionBits = 1

	typeFolder = 1
	aclBit     = 1 << 12
)

func about(path string) wire.Message { return wire.Message{}.Text(requestPath, path) }

// ask returns the response to a call, or the message at the given field of it.
func (h hdfsSystem) ask(method string, request wire.Message, within ...protowire.Number) (wire.Fields, error) {
	response, err := h.Call(h.ctx, method, request)
	if err != nil {
		return wire.Fields{}, err
	}
	return wire.Parse(response, within...)
}

func (h hdfsSystem) tell(method string, request wire.Message) error {
	_, err := h.ask(method, request)
	return err
}

func (h hdfsSystem) status(name string) (status, error) {
	encoded, err := h.Status(h.ctx, name)
	if err != nil {
		return status{}, err
	}
	return parseStatus(name, encoded)
}

func (h hdfsSystem) children(dir string) ([]status, error) {
	entries, err := h.Statuses(h.ctx, dir)
	if err != nil {
		return nil, err
	}
	found := make([]status, len(entries))
	for i, entry := range entries {
		if found[i], err = parseStatus(dir, entry); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(found, func(a, b status) int { return strings.Compare(a.Path, b.Path) })
	return found, nil
}

// parseStatus reads the status of a child of dir, or, if it has no name, of dir.
func parseStatus(dir string, encoded []byte) (status, error) {
	fields, err := wire.Parse(encoded)
	if err != nil {
		return status{}, err
	}
	permission, err := wire.Parse(fields.Bytes(statusPermission))
	mode := uint32(permission.Uint(permissionBits))
	return status{
		File: source.File{
			Path: path.Join(dir, fields.Text(statusName)), IsDir: fields.Uint(statusType) == typeFolder,
			Size: int64(fields.Uint(statusLength)), BlockSize: int64(fields.Uint(statusBlockSize)),
			ModTime: time.UnixMilli(int64(fields.Uint(statusModified))),
		},
		mode: mode & (sticky | 0o777), hasACL: mode&aclBit != 0,
		owner: fields.Text(statusOwner), group: fields.Text(statusGroup),
		replicas: int(fields.Uint(statusReplication)), accessed: time.UnixMilli(int64(fields.Uint(statusAccessed))),
	}, err
}

func (h hdfsSystem) summarize(top status) (summary, error) {
	const length, files, folders, quota, consumed, spaceQuota = 1, 2, 3, 4, 5, 6 // of ContentSummaryProto
	fields, err := h.ask("getContentSummary", about(top.Path), responseResult)
	number := func(field protowire.Number) int64 { return int64(fields.Uint(field)) }
	return summary{number(folders), number(files), number(length), number(consumed), number(quota), number(spaceQuota)}, err
}

func (h hdfsSystem) capacity(string) (size, used, available int64, err error) {
	const sizeField, usedField, remainingField = 1, 2, 3 // of GetFsStatsResponseProto
	fields, err := h.ask("getFsStats", nil)
	return int64(fields.Uint(sizeField)), int64(fields.Uint(usedField)), int64(fields.Uint(remainingField)), err
}

func (h hdfsSystem) allows(name string, access uint32) (bool, error) {
	err := h.tell("checkAccess", about(name).Uint(firstArgument, uint64(access)))
	if errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil, err
}

func (h hdfsSystem) write(name string, replace bool, fill func(io.Writer) error) error {
	return createByDraft(h.ctx, h.Store, name, fill, func(from, to string) error {
		if !replace {
			return h.Rename(h.ctx, from, to)
		}
		return h.tell("rename2", about(from).Text(firstArgument, to).Bool(secondArgument, replace))
	})
}

func (h hdfsSystem) append(name string, r io.Reader) error { return h.Append(h.ctx, name, r) }
func (h hdfsSystem) mkdirAll(dir string) error             { return h.MkdirAll(h.ctx, dir) }
func (h hdfsSystem) rename(from status, to string) error   { return h.Rename(h.ctx, from.Path, to) }

func (h hdfsSystem) remove(target status, all bool) error {
	return h.tell("delete", about(target.Path).Bool(firstArgument, all))
}

func (h hdfsSystem) chmod(name string, mode uint32) error {
	return h.tell("setPermission", about(name).Bytes(firstArgument, wire.Message{}.Uint(permissionBits, uint64(mode))))
}

func (h hdfsSystem) chown(name, owner, group string) error {
	request := about(name)
	if owner != "" {
		request = request.Text(firstArgument, owner)
	}
	if group != "" {
		request = request.Text(secondArgument, group)
	}
	return h.tell("setOwner", request)
}

func (h hdfsSystem) setTimes(name string, modified, accessed time.Time) error {
	millis := func(t time.Time) uint64 {
		if t.IsZero() {
			return ^uint64(0) // Java's -1
		}
		return uint64(t.UnixMilli())
	}
	return h.tell("setTimes", about(name).Uint(firstArgument, millis(modified)).Uint(secondArgument, millis(accessed)))
}

func (h hdfsSystem) setReplication(name string, replicas int) error {
	return h.tell("setReplication", about(name).Uint(firstArgument, uint64(replicas)))
}

func (h hdfsSystem) enforcesTrash() (bool, error) {
	const trashInterval = 7 // of FsServerDefaultsProto
	defaults, err := h.ask("getServerDefaults", nil, responseResult)
	return defaults.Uint(trashInterval) > 0, err
}
