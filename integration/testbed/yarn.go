package testbed

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A YARNCluster is an HDFS with a NodeManager on the host of each DataNode. Each
// has 4 GB and 4 cores. Its daemons always run as plain processes.
type YARNCluster struct {
	*Cluster
	ResourceManagers, NodeManagers []*Server

	active int
}

// Folder returns where the daemons and the containers keep their files and logs.
func (c *YARNCluster) Folder() string { return c.dir }

// YARN returns the test binary's cluster over [OwnHDFS].
func YARN(t testing.TB) *YARNCluster {
	t.Helper()
	return require(t, theYARN).awaitNodes(t)
}

var theYARN = sync.OnceValues(func() (*YARNCluster, error) {
	storage, err := theCluster()
	if err != nil {
		return nil, err
	}
	return startYARN(storage, []string{""}, map[string]string{})
})

// SecureYARN returns the test binary's cluster over [SecureHDFS]. It has two
// ResourceManagers, and encrypts all of its RPC.
func SecureYARN(t testing.TB) *YARNCluster {
	t.Helper()
	return require(t, theSecureYARN).awaitNodes(t)
}

var theSecureYARN = sync.OnceValues(func() (*YARNCluster, error) {
	storage, err := theSecureCluster()
	if err != nil {
		return nil, err
	}
	properties := map[string]string{
		"hadoop.rpc.protection":                              "privacy",
		"yarn.resourcemanager.ha.enabled":                    "true",
		"yarn.resourcemanager.ha.rm-ids":                     "rm0,rm1",
		"yarn.resourcemanager.ha.automatic-failover.enabled": "false",
		"yarn.resourcemanager.cluster-id":                    "secure",
		"yarn.resourcemanager.recovery.enabled":              "true",
		"yarn.resourcemanager.fs.state-store.uri":            "file://" + storage.path("applications"),

		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "0",
	}
	for _, role := range []string{"resourcemanager", "nodemanager"} {
		properties["yarn."+role+".principal"] = serverPrincipal
		properties["yarn."+role+".keytab"] = storage.path("server.keytab")
	}
	return startYARN(storage.Cluster, []string{".rm0", ".rm1"}, properties)
})

// startYARN starts a ResourceManager for each suffix of their properties. The
// cluster has site files of its own, so clients of the HDFS alone see no YARN.
func startYARN(storage *Cluster, suffixes []string, extra map[string]string) (*YARNCluster, error) {
	c := &YARNCluster{Cluster: &Cluster{Authority: storage.Authority, NameNodes: storage.NameNodes, DataNodes: storage.DataNodes, program: hadoopProgram}}
	if err := c.prepare(); err != nil {
		return nil, err
	}
	c.env = slices.Concat(storage.env[1:], c.env) // the first names the site files
	properties := maps.Clone(storage.site)
	maps.Copy(properties, yarnProperties)
	maps.Copy(properties, extra)
	for _, suffix := range suffixes {
		for _, service := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
			properties["yarn.resourcemanager."+service+"address"+suffix] = FreeAddress()
		}
		manager := c.daemon("rm"+suffix, "IPC Server Responder: starting", "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager")
		if suffix != "" {
			manager.command = append(manager.command, "-Dyarn.resourcemanager.ha.id="+suffix[1:])
		}
		c.ResourceManagers = append(c.ResourceManagers, manager)
	}
	for _, node := range storage.DataNodes {
		c.NodeManagers = append(c.NodeManagers, c.nodeManager(node.Host))
	}
	if err := c.configure(properties); err != nil {
		return nil, err
	}
	files := map[string]string{"yarn-site.xml": siteFile(c.site), "capacity-scheduler.xml": siteFile(queueProperties)}
	if err := writeFiles(filepath.Join(c.dir, "conf"), files); err != nil {
		return nil, err
	}
	return c, inParallel(
		func() error { return startEach(c.NodeManagers) }, // which wait for an active ResourceManager
		func() error {
			if err := startEach(c.ResourceManagers); err != nil {
				return err
			}
			return c.activate()
		})
}

const preemption = "yarn.resourcemanager.monitor.capacity.preemption."

var yarnProperties = map[string]string{
	"yarn.nodemanager.resource.memory-mb":         "4096",
	"yarn.nodemanager.resource.cpu-vcores":        "4",
	"yarn.nodemanager.disk-health-checker.enable": "false",
	"yarn.scheduler.minimum-allocation-mb":        "128",

	"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
	"yarn.resourcemanager.connect.retry-interval.ms":          "200",
	"yarn.client.failover-sleep-max-ms":                       "500",

	// A queue gets its share back at once.
	"yarn.resourcemanager.scheduler.monitor.enable": "true",
	preemption + "monitoring_interval":              "300",
	preemption + "max_wait_before_kill":             "0",
	preemption + "total_preemption_per_round":       "1",
	preemption + "natural_termination_factor":       "1",
}

var queueProperties = map[string]string{
	"yarn.scheduler.capacity.root.queues":                    "default,etl",
	"yarn.scheduler.capacity.root.default.capacity":          "50",
	"yarn.scheduler.capacity.root.default.user-limit-factor": "2",
	"yarn.scheduler.capacity.root.etl.capacity":              "50",
	"yarn.scheduler.capacity.root.etl.user-limit-factor":     "2",
	"yarn.scheduler.capacity.maximum-am-resource-percent":    "0.5",
}

func (c *YARNCluster) nodeManager(host string) *Server {
	address := func() string {
		_, port, _ := net.SplitHostPort(FreeAddress())
		return net.JoinHostPort(host, port)
	}
	s := c.daemon("nm-"+host, "Registered with ResourceManager", "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
		"-Dyarn.nodemanager.address="+address(), "-Dyarn.nodemanager.localizer.address="+address(), "-Dyarn.nodemanager.webapp.address="+address(),
		"-Dyarn.nodemanager.local-dirs="+filepath.Join(c.dir, host, "local"), "-Dyarn.nodemanager.log-dirs="+filepath.Join(c.dir, host, "logs"))
	s.Host = host
	return s
}

// activate makes the ResourceManager at c.active the active one, if there are two.
func (c *YARNCluster) activate() error {
	if len(c.ResourceManagers) == 1 {
		return nil
	}
	program, _ := c.program() // prepare has checked it
	command := exec.Command(program, "org.apache.hadoop.yarn.client.cli.RMAdminCLI",
		"-transitionToActive", "--forceactive", fmt.Sprint("rm", c.active))
	command.Env = append(os.Environ(), c.env...)
	return run(command)
}

// awaitNodes waits until the ResourceManager lists every node, as it does only a
// moment after it has told them that they are registered.
func (c *YARNCluster) awaitNodes(t testing.TB) *YARNCluster {
	t.Helper()
	type node struct{ State string }
	must(t, patient.Do(t.Context(), func() error {
		var listing struct{ Nodes struct{ Node []node } }
		c.ask(t, "nodes", &listing)
		running := slices.DeleteFunc(listing.Nodes.Node, func(n node) bool { return n.State != "RUNNING" })
		if len(running) < len(c.NodeManagers) {
			return fmt.Errorf("only %d NodeManagers are running", len(running))
		}
		return nil
	}))
	return c
}

// FailOver kills the active ResourceManager and makes the other one active. The
// killed one comes back as the standby when the test ends.
func (c *YARNCluster) FailOver(t testing.TB) {
	t.Helper()
	c.ResourceManagers[c.active].Kill(t)
	c.active = 1 - c.active
	must(t, c.activate())
}

// An Application is what the ResourceManager's web service says of one.
type Application struct {
	ID, Name, Queue, User string
	State, FinalStatus    string
	Progress              float64
	RunningContainers     int

	NumNonAMContainerPreempted int
}

// Applications returns all that were ever submitted, oldest first.
func (c *YARNCluster) Applications(t testing.TB) []Application {
	t.Helper()
	var listing struct{ Apps struct{ App []Application } }
	c.ask(t, "apps", &listing)
	return slices.SortedFunc(slices.Values(listing.Apps.App), func(a, b Application) int { return strings.Compare(a.ID, b.ID) })
}

// AvoidedHosts returns those on which an application wants no containers.
func (c *YARNCluster) AvoidedHosts(t testing.TB, application string) (hosts []string) {
	t.Helper()
	var listing struct {
		AppAttempts struct {
			AppAttempt []struct{ BlacklistedNodes string }
		}
	}
	c.ask(t, "apps/"+application+"/appattempts", &listing)
	for _, attempt := range listing.AppAttempts.AppAttempt {
		hosts = append(hosts, strings.Fields(strings.ReplaceAll(attempt.BlacklistedNodes, ",", " "))...)
	}
	return hosts
}

// ask calls the active ResourceManager's web service.
func (c *YARNCluster) ask(t testing.TB, path string, answer any) {
	t.Helper()
	suffix := strings.TrimPrefix(c.ResourceManagers[c.active].name, "rm")
	response, err := http.Get("http://" + c.site["yarn.resourcemanager.webapp.address"+suffix] + "/ws/v1/cluster/" + path + "?user.name=hdfs")
	must(t, err)
	defer response.Body.Close()
	must(t, json.NewDecoder(response.Body).Decode(answer))
}

// MasterProcess returns the ID of the process of an application's first master.
func (c *YARNCluster) MasterProcess(t testing.TB, application string) int {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(c.dir, "*", "local", "nmPrivate", application, "*_01_000001", "*.pid"))
	if len(files) != 1 {
		t.Fatalf("%s has the masters %v", application, files)
	}
	text, err := os.ReadFile(files[0])
	must(t, err)
	id, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	return id
}
