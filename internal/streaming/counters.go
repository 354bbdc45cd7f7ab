package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/process"
	"github.com/rddbatch/rddbatch/rdd"
)

// A counter's name is GROUP,NAME, neither of which can hold a comma.
const (
	jobGroup       = "Job Counters"
	frameworkGroup = "Map-Reduce Framework"
	inputGroup     = "File Input Format Counters"
	outputGroup    = "File Output Format Counters"

	mapInputRecords      = frameworkGroup + ",Map input records"
	mapOutputRecords     = frameworkGroup + ",Map output records"
	combineInputRecords  = frameworkGroup + ",Combine input records"
	combineOutputRecords = frameworkGroup + ",Combine output records"
	reduceInputGroups    = frameworkGroup + ",Reduce input groups"
	reduceInputRecords   = frameworkGroup + ",Reduce input records"
	reduceOutputRecords  = frameworkGroup + ",Reduce output records"
	bytesRead            = inputGroup + ",Bytes Read"
	bytesWritten         = outputGroup + ",Bytes Written"
	lostTasks            = jobGroup + ",Tasks given up"
)

// frameworkCounters are in Hadoop's order. A job without reducers has the first two.
var frameworkCounters = []string{
	mapInputRecords, mapOutputRecords, combineInputRecords, combineOutputRecords,
	reduceInputGroups, reduceInputRecords, reduceOutputRecords,
}

// groupRank places the built-in groups around those of scripts, which have 0.
var groupRank = map[string]int{jobGroup: -2, frameworkGroup: -1, inputGroup: 1, outputGroup: 2}

func groupOf(counter string) string {
	group, _, _ := strings.Cut(counter, ",")
	return group
}

// formatCounters returns Hadoop's report, which mrjob parses.
func formatCounters(counters map[string]int64) string {
	names := slices.SortedFunc(maps.Keys(counters), func(a, b string) int {
		return cmp.Or(
			cmp.Compare(groupRank[groupOf(a)], groupRank[groupOf(b)]),
			cmp.Compare(groupOf(a), groupOf(b)),
			cmp.Compare(slices.Index(frameworkCounters, a), slices.Index(frameworkCounters, b)),
			cmp.Compare(a, b))
	})
	var report strings.Builder
	fmt.Fprint(&report, "Counters: ", len(names))
	for i, counter := range names {
		group, name, _ := strings.Cut(process.Printable([]byte(counter)), ",")
		if i == 0 || groupOf(counter) != groupOf(names[i-1]) {
			fmt.Fprint(&report, "\n\t", group)
		}
		fmt.Fprintf(&report, "\n\t\t%s=%d", name, counters[counter])
	}
	return report.String()
}

func (s *Scripts) tooManyCounters() error {
	return rdd.Permanent(fmt.Errorf("the scripts report more than the limit of %d counters; raise mapreduce.job.counters.max", s.MostCounters))
}

func (s *Scripts) checkCounters(counters map[string]int64) error {
	own := 0
	for counter := range counters {
		if strings.Contains(counter, ",") && groupRank[groupOf(counter)] == 0 {
			own++
		}
	}
	if own > s.MostCounters {
		return s.tooManyCounters()
	}
	return nil
}

// mostWarnings keeps an attempt from flooding the log.
const mostWarnings = 5

// A reporter reads the standard error of an attempt's commands, one at a time.
type reporter struct {
	*Scripts
	log     *Log
	attempt string
	conceal func(string) string

	counters map[string]*int64
	overflow error
	warnings int
}

// read reports whether a line was meant for the reporter.
func (r *reporter) read(line []byte) (claimed bool) {
	message, claimed := bytes.CutPrefix(line, []byte(r.ReporterPrefix))
	if update, isCounter := bytes.CutPrefix(message, []byte("counter:")); claimed && isCounter {
		if !r.count(update) {
			r.warn(fmt.Sprintf("%.200q is not %scounter:GROUP,NAME,NUMBER", line, r.ReporterPrefix))
		}
	} else if r.Verbose {
		r.log.Info("streaming.PipeMapRed", "%s: %s", r.attempt, r.conceal(process.Printable(line)))
	}
	return claimed
}

// count reports whether an update is well formed.
func (r *reporter) count(update []byte) bool {
	update = bytes.TrimRight(bytes.TrimSpace(update), ",")
	if bytes.Count(update, []byte(",")) != 2 {
		return false
	}
	comma := bytes.LastIndexByte(update, ',')
	n, err := strconv.ParseInt(string(update[comma+1:]), 10, 64)
	switch counter := r.counters[string(update[:comma])]; {
	case err != nil:
		return false
	case counter != nil:
		*counter += n
	case len(r.counters) >= r.MostCounters:
		r.overflow = r.tooManyCounters()
	default:
		if r.counters == nil {
			r.counters = map[string]*int64{}
		}
		r.counters[string(update[:comma])] = new(n)
	}
	return true
}

func (r *reporter) warn(message string) {
	if r.warnings++; r.warnings <= mostWarnings {
		r.log.Warn("streaming.PipeMapRed", "%s: %s", r.attempt, r.conceal(message))
	}
}
