package yarn

import (
	"maps"
	"slices"

	"github.com/rddbatch/rddbatch/internal/yarn/api"
)

// mostStrikes is how many failures have a host avoided.
const mostStrikes = 3

// hosts are where workers can run.
type hosts struct {
	racks   map[string]string
	room    map[string]int // for how many workers
	strikes map[string]int
	shunned []string
}

func newHosts(nodes []api.Node, size api.Resource) *hosts {
	h := &hosts{racks: map[string]string{}, room: map[string]int{}, strikes: map[string]int{}}
	for _, node := range nodes {
		if room := fitting(size, node.Capacity); room > 0 {
			h.racks[node.Host] = node.Rack
			h.room[node.Host] += room
		}
	}
	return h
}

func (h *hosts) place(host string) place { return place{host, h.racks[host]} }

func (h *hosts) avoided() []string { return slices.Clone(h.shunned) }

// strike counts a failure, and reports whether the host is avoided from now on.
// At most half of them ever are: beyond that the fault is the job's.
func (h *hosts) strike(host string) bool {
	if h.strikes[host]++; h.strikes[host] != mostStrikes || len(h.shunned) >= len(h.racks)/2 {
		return false
	}
	h.shunned = append(h.shunned, host)
	delete(h.room, host)
	return true
}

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
