// Package hdfs is the [source.Store] for the Hadoop Distributed File System.
//
// It is configured as Hadoop's own client is: by the site files in
// HADOOP_CONF_DIR, HADOOP_USER_NAME, and the Kerberos ticket cache, a keytab or
// the delegation tokens in HADOOP_TOKEN_FILE_LOCATION.
//
// Every call to the NameNode goes through one pooled client, which logs in,
// follows a failover and repeats calls safely. Blocks are moved to and from the
// DataNodes by github.com/colinmarc/hdfs. Each open file has a session with that
// library, whose connection to the NameNode is a relay to the pooled client. The
// relay is also where we amend the library's calls, for example to keep new
// blocks away from dead DataNodes.
//
// Erasure-coded files and encryption zones are refused.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
)

// A Store is one HDFS namespace.
type Store struct {
	settings  settings
	identity  kerberos.Identity
	namenode  *rpc.Client
	datanodes datanodes
	memo      memo

	// serverDefaults is the NameNode's reply, which every session asks for.
	serverDefaults []byte
}

var _ source.Store = (*Store)(nil)

// New connects to the namespace that authority names: a nameservice, a
// NameNode's host with or without a port, or "" for that of fs.defaultFS. Any
// properties override those in the site files.
func New(ctx context.Context, authority string, properties map[string]string) (*Store, error) {
	site, err := conf.Load()
	if err != nil {
		// The cause is flattened so that a missing include is not taken for a missing input.
		return nil, retry.Permanent(errors.New("reading Hadoop's configuration: " + err.Error()))
	}
	maps.Copy(site, properties)
	s := &Store{}
	if s.settings, err = readSettings(site, authority, &s.identity); err != nil {
		return nil, retry.Permanent(err)
	}
	if err := s.settings.findToken(ctx); err != nil {
		return nil, retry.Permanent(err)
	}
	s.namenode = rpc.NewClient(s.settings.namenode)
	s.datanodes.useHostname, s.datanodes.timeout = s.settings.useDatanodeHostname, s.settings.datanodeTimeout
	if err := s.fetchDefaults(ctx); err != nil {
		s.Close()
		return nil, explain(err)
	}
	return s, nil
}

// Fields of GetServerDefaultsResponseProto and FsServerDefaultsProto.
const (
	defaultsMessage = 1

	defaultsBlockSize       = 1
	defaultsReplication     = 4
	defaultsEncryptTransfer = 6
)

func (s *Store) fetchDefaults(ctx context.Context) (err error) {
	if s.serverDefaults, err = s.call(ctx, "getServerDefaults", nil); err != nil {
		return err
	}
	defaults, err := wire.Parse(s.serverDefaults, defaultsMessage)
	if err != nil {
		return err
	}
	s.settings.blockSize = cmp.Or(s.settings.blockSize, int64(defaults.Uint(defaultsBlockSize)))
	s.settings.replication = cmp.Or(s.settings.replication, int(defaults.Uint(defaultsReplication)))
	s.settings.encryptTransfer = defaults.Bool(defaultsEncryptTransfer)
	return nil
}

// Close closes the connections to the NameNode.
func (s *Store) Close() error {
	s.namenode.Close()
	s.identity.Close()
	return nil
}

// URL returns the hdfs:// URL of path.
func (s *Store) URL(path string) string {
	return "hdfs://" + s.settings.authority + path
}

// call calls the NameNode, unless ctx lets the memo answer.
func (s *Store) call(ctx context.Context, method string, request wire.Message) ([]byte, error) {
	if ctx.Value(memoKey{}) == nil {
		return s.ask(ctx, method, request)
	}
	return s.memo.recall(method+string(request), func() ([]byte, error) { return s.ask(ctx, method, request) })
}

// ask calls the NameNode, and waits out the exceptions that pass by themselves.
func (s *Store) ask(ctx context.Context, method string, request wire.Message) (response []byte, err error) {
	err = s.persist(ctx, func() error {
		response, err = s.namenode.Call(ctx, method, request)
		if remote, ok := errors.AsType[*rpc.RemoteError](err); ok && willPass(remote) {
			return remote
		}
		return err
	})
	return response, err
}

func willPass(e *rpc.RemoteError) bool {
	return e.Exception() == "NotReplicatedYetException" ||
		e.Exception() == "SafeModeException" && strings.Contains(e.Message, "automatically")
}

// persist retries attempt. What outlasts that is marked permanent, so that
// running the task again does not multiply the wait.
func (s *Store) persist(ctx context.Context, attempt func() error) error {
	policy := retry.Policy{First: 4 * time.Millisecond, Longest: time.Second, Patience: s.settings.namenode.Patience}
	err := policy.Do(ctx, attempt)
	if ctx.Err() != nil {
		return err
	}
	return retry.Permanent(err)
}

// fail describes the failure of an operation on path. It keeps nil as nil.
func (s *Store) fail(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: s.URL(path), Err: explain(err)}
}

// refusef reports something that this store will never do.
func refusef(format string, args ...any) error {
	return retry.Permanent(fmt.Errorf(format, args...))
}
