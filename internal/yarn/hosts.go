package yarn

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

// mostStrikes is by how many a host's failures must exceed its successes for it to
// be avoided. It is below a task's attempts, all of which a host that fails fast
// would use up while the others are busy.
const mostStrikes = 3

// hosts are where workers can run.
type hosts struct {
	nodes   []api.Node
	size    api.Resource // of a worker
	racks   map[string]string
	room    map[string]int // for how many workers, beside the master
	strikes map[string]int
	shunned []string
}

func newHosts(nodes []api.Node, size api.Resource) *hosts {
	h := &hosts{nodes: nodes, size: size, racks: map[string]string{}, strikes: map[string]int{}}
	for _, node := range nodes {
		if fitting(size, node.Capacity) > 0 {
			h.racks[node.Host] = node.Rack
		}
	}
	_ = h.seat(arrival{}, api.Resource{}) // the workers were sized to fit
	return h
}

// seat works out the room that a master leaves, and fails if that is none.
func (h *hosts) seat(master arrival, size api.Resource) error {
	if !master.CountsCores {
		size.Cores = 0
	}
	h.room = map[string]int{}
	total := 0
	for _, node := range h.nodes {
		left := node.Capacity
		if node.Host == master.Host { // on one of its nodes, if it has several
			left, size = api.Resource{MB: left.MB - size.MB, Cores: left.Cores - size.Cores}, api.Resource{}
		}
		room := max(fitting(h.size, left), 0)
		h.room[node.Host], total = h.room[node.Host]+room, total+room
	}
	if total == 0 {
		return fmt.Errorf("a worker needs a container of %v, and beside the master no node has one; ask for less memory or fewer cores", h.size)
	}
	return nil
}

func (h *hosts) place(host string) place { return place{host, h.racks[host]} }

// avoided includes the master's host if no worker fits there. YARN would reserve
// it for one for ever, and count that against the queue, so that no other may start.
func (h *hosts) avoided() []string {
	avoided := slices.Clone(h.shunned)
	for host := range h.racks {
		if h.room[host] == 0 {
			avoided = append(avoided, host)
		}
	}
	return avoided
}

// strike counts a failure, and reports whether the host is avoided from now on.
// At most half of them ever are: beyond that the fault is the job's.
func (h *hosts) strike(host string) bool {
	if h.strikes[host]++; h.strikes[host] < mostStrikes || slices.Contains(h.shunned, host) || len(h.avoided()) >= len(h.racks)/2 {
		return false
	}
	h.shunned = append(h.shunned, host)
	return true
}

// pardon counts a success.
func (h *hosts) pardon(host string) { h.strikes[host] = max(h.strikes[host]-1, 0) }

// choose returns places for so many more workers, beside those on the hosts that
// are taken. inputs has the hosts of each task's input. Every worker claims an even
// share of the tasks, and the next goes to the host with the most that are unclaimed.
func (h *hosts) choose(inputs [][]string, taken []string, more int) (chosen []place) {
	tasksOn, unclaimed := map[string][]int{}, map[string]int{}
	for task, holders := range inputs {
		for _, host := range holders {
			tasksOn[host] = append(tasksOn[host], task)
			unclaimed[host]++
		}
	}
	room, claimed := maps.Clone(h.room), make([]bool, len(inputs))
	for _, host := range h.shunned {
		delete(room, host)
	}
	share := max(len(inputs)/(len(taken)+more), 1)
	claim := func(host string) {
		room[host]--
		for left := share; left > 0 && len(tasksOn[host]) > 0; tasksOn[host] = tasksOn[host][1:] {
			if task := tasksOn[host][0]; !claimed[task] {
				claimed[task] = true
				left--
				for _, holder := range inputs[task] {
					unclaimed[holder]--
				}
			}
		}
	}
	for _, host := range taken {
		claim(host)
	}
	names := slices.Sorted(maps.Keys(h.room))
	for range more {
		best := "" // anywhere, which holds no tasks
		for _, host := range names {
			if room[host] > 0 && unclaimed[host] > unclaimed[best] {
				best = host
			}
		}
		claim(best)
		chosen = append(chosen, h.place(best))
	}
	return chosen
}
