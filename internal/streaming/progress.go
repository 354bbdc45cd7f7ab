package streaming

import (
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/scheduler"
)

// progress follows a job's attempts on the driver.
type progress struct {
	*Plan
	log  *Log
	fail context.CancelCauseFunc

	counters    map[string]int64
	done        map[bool]map[int]bool // by whether the tasks are maps
	lost        map[bool]int
	lastFailure map[taskID]error
	shown       string
}

func newProgress(p *Plan, log *Log, fail context.CancelCauseFunc) *progress {
	return &progress{
		Plan: p, log: log, fail: fail, counters: map[string]int64{},
		done: map[bool]map[int]bool{true: {}, false: {}}, lost: map[bool]int{}, lastFailure: map[taskID]error{},
	}
}

func (p *progress) observe(e scheduler.Event) {
	id := taskID{p.ID, e.Shuffle != 0 || p.Reducers == 0, e.Partition}
	if !id.isMap && id.number == p.Reducers {
		return // it only moves the maps' side files
	}
	launched := fmt.Sprintf("%s,Launched %s tasks", jobGroup, phaseName(id.isMap))
	switch e.Kind {
	case scheduler.TaskStarted:
		p.counters[launched]++
	case scheduler.TaskFailed:
		p.counters[fmt.Sprintf("%s,Failed %s tasks", jobGroup, phaseName(id.isMap))]++
		p.lastFailure[id] = e.Err
		p.log.Info(jobLogger, "Task Id : %s, Status : FAILED\nError: %v", id.attempt(e.Attempt), e.Err)
	case scheduler.TaskFinished:
		if e.Counters[lostTasks] > 0 {
			p.counters[launched]--
			p.lose(id)
		}
		if e.Locality == scheduler.NodeLocal {
			p.counters[jobGroup+",Data-local map tasks"]++
		}
		p.done[id.isMap][id.number] = true
		p.show()
	}
}

func (p *progress) lose(id taskID) {
	p.lost[id.isMap]++
	if _, most := p.limits(id.isMap); p.lost[id.isMap] > most {
		p.fail(fmt.Errorf("more than the %d %s tasks that may fail did so, last %v: %w", most, phaseName(id.isMap), id, p.lastFailure[id]))
	} else {
		p.log.Warn(jobLogger, "%v is given up, and the output will lack its records", id)
	}
}

func (p *progress) show() {
	percent := func(isMap bool, tasks int) int { return 100 * len(p.done[isMap]) / max(tasks, 1) }
	if line := fmt.Sprintf(" map %d%% reduce %d%%", percent(true, len(p.Splits)), percent(false, p.Reducers)); line != p.shown {
		p.shown = line
		p.log.Info(jobLogger, "%s", line)
	}
}
