package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

// Our properties, which docs/yarn.md describes.
const (
	binaryKey  = "rddbatch.yarn.binary"
	hostKey    = "rddbatch.yarn.launcher.host"
	portsKey   = "rddbatch.yarn.launcher.ports"
	stagingKey = "rddbatch.yarn.staging.dir"
	idleKey    = "rddbatch.yarn.idle.seconds"

	// OverheadKey gives the megabytes that a container has for each core, beside its budget.
	OverheadKey = "rddbatch.yarn.overhead.mb"
)

type tuning struct {
	idle       time.Duration
	overheadMB int // for each core
	stepMB     int // containers are multiples of it
}

func readTuning(site conf.Config) (_ tuning, err error) {
	number := func(key, fallback string) int {
		n, parseErr := strconv.ParseUint(cmp.Or(site.Get(key), fallback), 10, 24)
		if parseErr != nil {
			err = fmt.Errorf("%s is %q; it must be a whole number", key, site.Get(key))
		}
		return int(n)
	}
	t := tuning{
		idle: time.Duration(number(idleKey, "30")) * time.Second, overheadMB: number(OverheadKey, "64"),
		stepMB: max(number("yarn.scheduler.minimum-allocation-mb", "1024"), 1),
	}
	return t, err
}

func (t tuning) roundDown(mb int) int { return mb / t.stepMB * t.stepMB }

func (t tuning) roundUp(mb int) int { return t.roundDown(mb + t.stepMB - 1) }

func (t tuning) masterSize() api.Resource { return api.Resource{MB: t.roundUp(smallestMB), Cores: 1} }

// isForMaster picks the few settings that a master needs, since the ResourceManager
// stores them.
func isForMaster(name string) bool {
	return slices.ContainsFunc([]string{
		"yarn.resourcemanager.", "hadoop.security.authentication", "hadoop.rpc.", "fs.s3a.",
		"dfs.nameservices", "dfs.ha.namenodes.", "dfs.namenode.rpc-address", "dfs.namenode.kerberos.",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func selectSettings(all conf.Config, wanted func(name string) bool) conf.Config {
	some := maps.Clone(all)
	maps.DeleteFunc(some, func(name, _ string) bool { return !wanted(name) })
	return some
}

// Sizing says how large the workers are, and how many there may be.
type Sizing struct {
	Workers, Cores int
	Memory         int64 // the budget of each
}

const (
	megabyte = 1 << 20

	defaultCores    = 4
	defaultBudgetMB = 512 // for each core
	mostWorkers     = 1024

	// smallestMB keeps the address space that Go reserves within the limit that a
	// NodeManager sets by default, of 2.1 times the container.
	smallestMB = 1024

	// fixedMB is what a process takes beside 1.25 times its budget.
	fixedMB = 64
)

// fit fills in the defaults, and returns the size of a worker's container.
func (s Sizing) fit(largest api.Resource, nodes []api.Node, t tuning) (Sizing, api.Resource, error) {
	if len(nodes) == 0 {
		return s, api.Resource{}, errors.New("the cluster has no running NodeManager")
	}
	// The ResourceManager's limit may exceed every node, and an ask would wait for ever.
	roomiest := slices.MaxFunc(nodes, func(a, b api.Node) int { return cmp.Compare(a.Capacity.MB, b.Capacity.MB) }).Capacity
	roomiest.MB = t.roundDown(roomiest.MB)
	besideMaster := roomiest.MB - t.masterSize().MB
	if len(nodes) == 1 {
		roomiest.MB = besideMaster
	}
	largest = api.Resource{MB: min(largest.MB, roomiest.MB), Cores: min(largest.Cores, roomiest.Cores)}
	// By default a worker leaves room for the master, whose node would otherwise get none.
	usualMB := min(largest.MB, max(besideMaster, smallestMB))

	s.Cores = cmp.Or(s.Cores, max(min(defaultCores, largest.Cores, usualMB/(2*t.overheadMB+1)), 1))
	extraMB := fixedMB + s.Cores*t.overheadMB
	if s.Memory == 0 {
		s.Memory = max(int64(min(s.Cores*defaultBudgetMB, (usualMB-extraMB)*4/5))*megabyte, memory.MinimumShare)
	}
	size := api.Resource{MB: max(int(s.Memory/megabyte*5/4)+extraMB, smallestMB), Cores: s.Cores}
	if size.MB > largest.MB || size.Cores > largest.Cores {
		return s, size, fmt.Errorf("a worker needs a container of %v, but the cluster's largest has %v; ask for less memory or fewer cores", size, largest)
	}
	size.MB = min(t.roundUp(size.MB), largest.MB)
	room := 0
	for _, node := range nodes {
		room += fitting(size, node.Capacity)
	}
	s.Workers = cmp.Or(s.Workers, min(room, mostWorkers))
	return s, size, nil
}

// fitting returns how many containers fit on a node.
func fitting(size, capacity api.Resource) int {
	return min(capacity.MB/size.MB, capacity.Cores/size.Cores)
}
