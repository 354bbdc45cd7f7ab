package integration

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/integration/faultproxy"
	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

func TestHDFSOverABadNetworkToTheDataNodes(t *testing.T) {
	cluster := testbed.HDFS(t)
	dir := cluster.Dir(t)
	direct := cluster.Store(t, nil)
	data := seededBytes(7, 3<<20+77)
	for name, faults := range map[string]faultproxy.Faults{"drop": {Drop: 1}, "stall": {Stall: 1}, "lose": {LoseReply: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := startDetour(t, cluster.Authority)
			store, err := hdfs.New(t.Context(), d.address,
				map[string]string{"dfs.blocksize": "256k", "dfs.replication": "3", "dfs.client.socket-timeout": "2000"})
			noError(t, err)
			defer store.Close()
			path := dir + "/" + name
			storeDespiteTimeouts(t, store, path, data)
			awaitReplicas(t, direct, path, 3)

			faults.Within, faults.Limit = 250<<10, 1
			d.inject(faults)
			expectStored(t, store, path, data)
			duringRead := d.struck()

			d.inject(faults)
			if err := tryStoreFile(t, store, path+"2", data); err != nil {
				t.Logf("the write must be repeated: %v", err)
				d.calm()
				storeDespiteTimeouts(t, store, path+"2", data)
			}
			if duringWrite := d.struck(); duringRead == 0 || duringWrite == 0 {
				t.Errorf("%d faults struck the read, and %d the write", duringRead, duringWrite)
			}
			expectStored(t, direct, path+"2", data)
		})
	}
}

// storeDespiteTimeouts is for a store so hasty that a healthy DataNode, which syncs
// to a busy disk, may be too slow for it.
func storeDespiteTimeouts(t *testing.T, store *hdfs.Store, path string, data []byte) {
	t.Helper()
	eventually(t, "the DataNodes answer in time", func() bool {
		err := tryStoreFile(t, store, path, data)
		if err != nil && !strings.Contains(err.Error(), "i/o timeout") {
			t.Fatal(err)
		}
		return err == nil
	})
}

// A detour stands before a NameNode, and puts a fault proxy's port in place of
// each DataNode's in its replies.
type detour struct {
	t       *testing.T
	address string

	mu      sync.Mutex
	proxies map[uint64]*faultproxy.Proxy // by the DataNode's port
	earlier int                          // faults that struck before calm
}

func startDetour(t *testing.T, namenode string) *detour {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { listener.Close() })
	d := &detour{t: t, address: listener.Addr().String(), proxies: map[uint64]*faultproxy.Proxy{}}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go d.serve(client, namenode)
		}
	}()
	return d
}

func (d *detour) serve(client net.Conn, namenode string) {
	defer client.Close()
	server, err := net.Dial("tcp", namenode)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	for size := uint32(0); binary.Read(server, binary.BigEndian, &size) == nil; {
		reply := make([]byte, size)
		if _, err := io.ReadFull(server, reply); err != nil {
			return
		}
		d.redirect(reply)
		_, _ = client.Write(append(binary.BigEndian.AppendUint32(nil, size), reply...))
	}
}

// beforePort matches a DatanodeIDProto from its address to the tag of its port.
var beforePort = regexp.MustCompile(`(127\.[0-9.]+)\x12(?s:.)[\w.-]+\x1a\$[0-9a-f-]{36} `)

func (d *detour) redirect(reply []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, match := range beforePort.FindAllSubmatchIndex(reply, -1) {
		host, field := string(reply[match[2]:match[3]]), reply[match[1]:]
		port, size := binary.Uvarint(field)
		if d.proxies[port] == nil {
			d.proxies[port] = faultproxy.Start(d.t, net.JoinHostPort(host, fmt.Sprint(port)), uint64(len(d.proxies)))
		}
		proxy, _ := net.ResolveTCPAddr("tcp", d.proxies[port].Addr())
		if host != proxy.IP.String() || binary.PutUvarint(field, uint64(proxy.Port)) != size {
			d.t.Errorf("%s cannot take the place of %s:%d", proxy, host, port)
		}
	}
}

func (d *detour) inject(faults faultproxy.Faults) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, proxy := range d.proxies {
		proxy.Inject(faults)
	}
}

func (d *detour) calm() {
	d.earlier = d.struck()
	d.inject(faultproxy.Faults{})
}

func (d *detour) struck() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	count := d.earlier
	for _, proxy := range d.proxies {
		count += proxy.Struck()
	}
	return count
}

func TestHDFSRefusesAnOpenFileOfUnknownLength(t *testing.T) {
	cluster := testbed.OwnHDFS(t)
	store, path := cluster.Store(t, map[string]string{"rddbatch.hdfs.patience.ms": "300"}), cluster.Dir(t)+"/log"
	w, err := libraryClient(t, cluster).CreateFile(path, 1, 4096, 0o644)
	noError(t, err)
	data := seededBytes(8, 5000)
	_, err = w.Write(data)
	noError(t, err)
	noError(t, w.Sync())
	file, err := store.Stat(t.Context(), path)
	noError(t, err)

	for _, node := range cluster.DataNodes {
		if node.Host == file.Blocks[1].Replicas[0].Host {
			node.Kill(t)
			node.Restart(t)
		}
	}
	if file, err = store.Stat(t.Context(), path); err == nil {
		t.Fatalf("the file has %d bytes, of the %d that were written", file.Size, len(data))
	}
	expectPermanent(t, err, cluster.URL(path), "recoverLease")
}
