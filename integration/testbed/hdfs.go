package testbed

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/source/hdfs"
)

// A Cluster is a running HDFS.
type Cluster struct {
	// Authority is what follows hdfs:// in its URLs.
	Authority string

	// NameNodes and DataNodes are empty for a cluster that we did not start.
	NameNodes, DataNodes []*Server

	dir     string
	site    map[string]string // what its site files say, if we wrote them
	image   string
	env     []string
	program func() (string, error) // finds the hadoop command
}

// HDFS returns a cluster with three DataNodes, two replicas of each block, and
// blocks as small as 512 bytes on request.
func HDFS(t testing.TB) *Cluster {
	t.Helper()
	if serverMode() != "env" {
		return OwnHDFS(t)
	}
	authority := strings.TrimPrefix(require(t, conf.Load).Get("fs.defaultFS"), "hdfs://")
	return &Cluster{
		Authority: strings.TrimSuffix(authority, "/"),
		env:       []string{"HADOOP_CONF_DIR=" + conf.Dir()},
		program:   func() (string, error) { return exec.LookPath("hadoop") },
	}
}

// OwnHDFS is like HDFS, but the cluster is always the test binary's own, so a
// test may kill its servers. Each DataNode has a host name and a rack to itself.
// As on a real cluster, the NameNode takes ten minutes to notice a dead one.
func OwnHDFS(t testing.TB) *Cluster {
	t.Helper()
	return require(t, theCluster)
}

var theCluster = sync.OnceValues(func() (*Cluster, error) {
	c := &Cluster{Authority: FreeAddress(), program: hadoopProgram}
	if docker() != nil {
		c.image = hadoopImage
	}
	if err := c.prepare(); err != nil {
		return nil, err
	}
	if err := c.configure(map[string]string{"dfs.namenode.http-address": FreeAddress()}); err != nil {
		return nil, err
	}
	c.NameNodes = []*Server{c.nameNode("nn")}
	c.DataNodes = []*Server{c.dataNode(1), c.dataNode(2), c.dataNode(3)}
	if err := c.formatter("nn").runOnce(); err != nil {
		return nil, err
	}
	return c, c.startAll()
})

// Env returns the variables that lead a client to this cluster.
func (c *Cluster) Env() []string { return slices.Clone(c.env) }

// URL returns the URL of a path.
func (c *Cluster) URL(path string) string { return "hdfs://" + c.Authority + path }

// Store connects to the cluster with some properties overridden, such as
// dfs.blocksize. It sets [Cluster.Env] for the test, which cannot be parallel.
func (c *Cluster) Store(t testing.TB, properties map[string]string) *hdfs.Store {
	t.Helper()
	Setenv(t, c.env...)
	return c.connect(t, properties)
}

func (c *Cluster) connect(t testing.TB, properties map[string]string) *hdfs.Store {
	t.Helper()
	store, err := hdfs.New(t.Context(), c.Authority, properties)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

// Dir returns the path of a new folder, which is removed when the test ends.
func (c *Cluster) Dir(t testing.TB) string {
	t.Helper()
	return makeDir(t, c.connect(t, c.site))
}

func makeDir(t testing.TB, store *hdfs.Store) string {
	t.Helper()
	dir := "/" + uniqueName()
	must(t, store.MkdirAll(t.Context(), dir))
	t.Cleanup(func() { must(t, store.RemoveAll(context.WithoutCancel(t.Context()), dir)) })
	return dir
}

func (c *Cluster) prepare() (err error) {
	if c.image == "" {
		if _, err := c.program(); err != nil {
			return err
		}
	}
	c.dir, err = TempDir()
	c.env = []string{"HADOOP_CONF_DIR=" + filepath.Join(c.dir, "conf")}
	return err
}

func dataNodeHost(number int) string { return fmt.Sprint("127.0.0.1", number) }

func (c *Cluster) configure(extra map[string]string) error {
	properties := map[string]string{
		"fs.defaultFS":   c.URL(""),
		"hadoop.tmp.dir": filepath.Join(c.dir, "tmp"),

		"hadoop.security.authentication": "simple",

		"dfs.replication":                       "2",
		"dfs.heartbeat.interval":                "1",
		"dfs.datanode.http.address":             "127.0.0.1:0",
		"dfs.datanode.ipc.address":              "127.0.0.1:0",
		"dfs.namenode.fs-limits.min-block-size": "512",
		"dfs.namenode.safemode.extension":       "0",
		"dfs.namenode.ec.system.default.policy": "XOR-2-1-1024k", // the one that three nodes can hold

		// Clients outwait a loaded machine, unless a test says otherwise.
		"ipc.client.rpc-timeout.ms": "120000",

		// With so few nodes, one busy with a test would be passed over.
		"dfs.namenode.redundancy.considerLoad": "false",

		// The DataNodes share an address. TableMapping would look that up, but the
		// class inside it is asked for their host names.
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
		"net.topology.node.switch.mapping.impl":                "org.apache.hadoop.net.TableMapping$RawTableMapping",
		"net.topology.table.file.name":                         filepath.Join(c.dir, "conf", "racks"),
	}
	maps.Copy(properties, extra)
	c.site = properties
	return writeFiles(filepath.Join(c.dir, "conf"), map[string]string{
		"core-site.xml":    siteFile(properties),
		"hdfs-site.xml":    siteFile(properties), // or HDFS's defaults would override core-site.xml
		"log4j.properties": logSettings,
		"racks":            fmt.Sprintf("%s /rack1\n%s /rack2\n%s /rack3\n", dataNodeHost(1), dataNodeHost(2), dataNodeHost(3)),

		// The daemons need the folders of their web pages, which the jars lack.
		"webapps/hdfs/empty": "", "webapps/datanode/empty": "", "webapps/static/empty": "",
	})
}

func (c *Cluster) daemon(name, ready string, args ...string) *Server {
	program := "hadoop"
	if c.image == "" {
		program, _ = c.program() // prepare has checked it
	}
	return &Server{name: name, dir: c.dir, image: c.image, env: c.env, ready: ready, command: append([]string{program}, args...)}
}

func (c *Cluster) nameNode(id string, args ...string) *Server {
	return c.daemon(id, "RPC up at", append([]string{"org.apache.hadoop.hdfs.server.namenode.NameNode",
		"-Ddfs.ha.namenode.id=" + id, "-Ddfs.namenode.name.dir=file://" + filepath.Join(c.dir, id)}, args...)...)
}

func (c *Cluster) formatter(id string) *Server {
	s := c.nameNode(id, "-format", "-force")
	s.name, s.ready = "format", "has been successfully formatted"
	return s
}

func (c *Cluster) dataNode(number int) *Server {
	name := fmt.Sprint("dn", number)
	s := c.daemon(name, "Successfully sent block report", "org.apache.hadoop.hdfs.server.datanode.DataNode",
		"-Ddfs.datanode.data.dir=file://"+filepath.Join(c.dir, name),
		"-Ddfs.datanode.hostname="+dataNodeHost(number),
		"-Ddfs.datanode.address="+FreeAddress())
	s.Host = dataNodeHost(number)
	return s
}

func (c *Cluster) startAll() error {
	// A DataNode would wait in vain for a NameNode that failed to start.
	if err := startEach(c.NameNodes); err != nil {
		return err
	}
	return startEach(c.DataNodes)
}

func startEach(servers []*Server) error {
	var steps []func() error
	for _, server := range servers {
		steps = append(steps, server.start)
	}
	return inParallel(steps...)
}
