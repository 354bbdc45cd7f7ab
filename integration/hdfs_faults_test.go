package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/source"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

func TestHDFSSurvivesADataNode(t *testing.T) {
	const timeout = "10000" // which a healthy node must meet, though it syncs to a busy disk
	faults := []func(*testbed.Server, testing.TB){(*testbed.Server).Kill, (*testbed.Server).Freeze}
	for i, name := range []string{"killed", "frozen"} {
		t.Run(name, func(t *testing.T) {
			cluster := testbed.OwnHDFS(t)
			victim := cluster.DataNodes[i] // a new one, as readers shun a node that has failed
			store, dir := cluster.Store(t, map[string]string{"dfs.client.socket-timeout": timeout}), cluster.Dir(t)

			// Three replicas, so that whichever node fails is in use. The file is
			// larger than a socket's buffers.
			everywhere := cluster.Store(t, map[string]string{"dfs.client.socket-timeout": timeout, "dfs.replication": "3"})
			data := seededBytes(5, 24<<20)
			storeFile(t, everywhere, dir+"/input", data)
			readers := startReaders(t, store, awaitReplicas(t, store, dir+"/input", 3), 12)
			w, err := everywhere.Create(t.Context(), dir+"/output")
			noError(t, err)
			defer w.Abort()
			_, err = w.Write(data[:1<<20])
			noError(t, err)

			faults[i](victim, t)

			var group sync.WaitGroup
			for _, r := range readers {
				group.Go(func() {
					if rest, err := io.ReadAll(r); err != nil || !bytes.Equal(rest, data[1:]) {
						t.Errorf("read %d more bytes, with error %v", len(rest), err)
					}
				})
			}
			_, _ = w.Write(data[1<<20:]) // Close repeats any error
			if err := w.Close(); err == nil || retry.IsPermanent(err) {
				t.Errorf("the broken write gave %v, want an error that is worth a retry", err)
			}
			group.Wait()
			storeFile(t, everywhere, dir+"/output", data)
			expectStored(t, store, dir+"/output", data)

			// A new client has to find out for itself, and no write may fail.
			fresh := cluster.Store(t, map[string]string{"dfs.client.socket-timeout": timeout, "dfs.blocksize": "128k"})
			for i := range 4 {
				path := fmt.Sprint(dir, "/later", i)
				expectNoReplicaOn(t, storeFile(t, fresh, path, data[:1<<20]), victim.Host)
				expectStored(t, fresh, path, data[:1<<20])
			}
		})
	}
}

// startReaders returns readers that have each read one byte, from a replica of
// the NameNode's choosing.
func startReaders(t *testing.T, store source.Store, file source.File, count int) (readers []io.Reader) {
	for range count {
		r, err := store.Open(t.Context(), file, 0, file.Size)
		noError(t, err)
		t.Cleanup(func() { r.Close() })
		_, err = io.ReadFull(r, make([]byte, 1))
		noError(t, err)
		readers = append(readers, r)
	}
	return readers
}

func expectNoReplicaOn(t *testing.T, file source.File, host string) {
	t.Helper()
	for _, block := range file.Blocks {
		if slices.ContainsFunc(block.Replicas, func(r source.Replica) bool { return r.Host == host }) {
			t.Errorf("%s has a block on %s", file.Path, host)
		}
	}
}

func TestHDFSGivesUpOnFrozenServers(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	dir := cluster.Dir(t)
	patient := cluster.Store(t, map[string]string{"ipc.client.rpc-timeout.ms": "3600000", "dfs.client.socket-timeout": "3600000"})
	file := storeFile(t, patient, dir+"/f", []byte("x"))
	hasty := map[string]string{"rddbatch.hdfs.patience.ms": "1", "dfs.client.socket-timeout": "100"}
	read := func(ctx context.Context, store source.Store) error {
		r, err := store.Open(ctx, file, 0, 1)
		if err == nil {
			defer r.Close()
			_, err = io.ReadAll(r)
		}
		return err
	}
	expectCancellable := func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if err := read(ctx, patient); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
	}

	t.Run("DataNodes", func(t *testing.T) {
		store := cluster.Store(t, hasty)
		for _, node := range cluster.DataNodes {
			node.Freeze(t)
		}
		expectCancellable(t)
		expectPermanent(t, read(t.Context(), store), cluster.URL(file.Path), "no DataNode can serve")
		expectPermanent(t, tryStoreFile(t, store, dir+"/g", []byte("x")), cluster.URL(dir+"/g"), "DataNode")
	})
	t.Run("NameNode", func(t *testing.T) {
		cluster.NameNodes[0].Freeze(t)
		expectCancellable(t)
		_, err := hdfs.New(t.Context(), cluster.Authority, map[string]string{"rddbatch.hdfs.patience.ms": "300", "ipc.client.rpc-timeout.ms": "200"})
		expectPermanent(t, err, "cannot reach the NameNode at "+cluster.Authority, "no answer")
	})
	noError(t, read(t.Context(), patient))
}

func TestHDFSSurvivesLostReplies(t *testing.T) {
	cluster := testbed.HDFS(t)
	dir := cluster.Dir(t)
	testbed.Setenv(t, cluster.Env()...)
	address, lost := loseEveryOtherReply(t, cluster.Authority)
	store, err := hdfs.New(t.Context(), address, map[string]string{"dfs.blocksize": "4096"})
	noError(t, err)
	defer store.Close()

	data := seededBytes(6, 10_000)
	storeFile(t, store, dir+"/staged/f", data)
	noError(t, store.Rename(t.Context(), dir+"/staged", dir+"/published"))
	expectStored(t, store, dir+"/published/f", data)
	if lost.Load() < 10 {
		t.Errorf("only %d replies were lost", lost.Load())
	}
}

// loseEveryOtherReply starts a proxy that hangs up in place of those replies, so
// that every call takes effect and is then repeated.
func loseEveryOtherReply(t *testing.T, target string) (address string, lost *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { listener.Close() })
	lost = new(atomic.Int64)
	serve := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		// These replies are small enough to arrive in one piece.
		reply := make([]byte, 64<<10)
		n, _ := server.Read(reply)
		_, _ = client.Write(reply[:n])
		if n, _ = server.Read(reply); n > 0 {
			lost.Add(1)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String(), lost
}
