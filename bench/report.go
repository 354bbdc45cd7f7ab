package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/units"
)

// A match is a program of ours and the fastest peer on its workload.
type match struct {
	ours, peer *result

	// wholePeer is the least time of any peer when start-up counts for all.
	wholePeer float64
}

func (m match) speed() float64 { return median(m.peer.times) / median(m.ours.times) }

func (m match) wholeSpeed() float64 { return m.wholePeer / median(m.ours.wholeTimes) }

func (m match) label() string {
	if m.ours.twin {
		return m.ours.name
	}
	return m.ours.workload
}

// matches leaves out programs that failed, and those of ours that have no peer.
func matches(results []*result) (found []match) {
	for _, ours := range results {
		peers := slices.DeleteFunc(slices.Clone(results), func(r *result) bool {
			return r.workload != ours.workload || r.ours || r.err != nil || ours.twin && r.name == oneCore
		})
		if !ours.ours || ours.err != nil || len(peers) == 0 {
			continue
		}
		m := match{ours, slices.MinFunc(peers, func(a, b *result) int { return cmp.Compare(median(a.times), median(b.times)) }), math.Inf(1)}
		for _, peer := range peers {
			m.wholePeer = min(m.wholePeer, median(peer.wholeTimes))
		}
		found = append(found, m)
	}
	return found
}

// setting says what was measured.
func (b *bench) setting() string {
	setting := fmt.Sprintf("%s inputs, %d cores", units.FormatSize(b.size), runtime.GOMAXPROCS(0))
	if b.memory > 0 {
		setting += ", " + units.FormatSize(b.memory) + " of memory"
	}
	if b.skewed {
		setting += ", skewed keys"
	}
	return setting
}

// report prints every program's figures, and then our speeds.
func (b *bench) report(w io.Writer, results []*result) {
	fmt.Fprintf(w, "%s. Medians of %d rounds. Time leaves out the start-up of Python and of Spark, but not ours.\n\n", b.setting(), b.rounds)
	fmt.Fprintln(w, "| Workload | Program | Time | With start-up | CPU time | Peak memory | Output lines |\n|---|---|--:|--:|--:|--:|--:|")
	for _, r := range results {
		if r.err != nil {
			fmt.Fprintf(w, "| %s | %s | failed | | | | |\n", r.workload, r.name)
			continue
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s | %d |\n",
			r.workload, r.name, spell(r.times), spell(r.wholeTimes), spell(r.cpuTimes), units.FormatSize(r.peakMemory), r.digests[0].lines)
	}
	if found := matches(results); len(found) > 0 {
		reportSpeeds(w, found)
	}
}

func reportSpeeds(w io.Writer, matches []match) {
	fmt.Fprintln(w, "\n| Workload | Ours | Fastest peer | Speed | With start-up | Peak memory, ours / theirs |\n|---|--:|---|--:|--:|--:|")
	for _, m := range matches {
		fmt.Fprintf(w, "| `%s` | %s | %s, %s | %.2fx | %.2fx | %s / %s |\n", m.label(), spell(m.ours.times), m.peer.name, spell(m.peer.times),
			m.speed(), m.wholeSpeed(), units.FormatSize(m.ours.peakMemory), units.FormatSize(m.peer.peakMemory))
	}
	fmt.Fprintf(w, "| Geometric mean | | | %.2fx | %.2fx | |\n", geometricMean(matches, match.speed), geometricMean(matches, match.wholeSpeed))
}

func geometricMean(matches []match, speed func(match) float64) float64 {
	var logs float64
	for _, m := range matches {
		logs += math.Log(speed(m))
	}
	return math.Exp(logs / float64(len(matches)))
}

// median returns seconds.
func median(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]).Seconds() / 2
}

// spell gives the median of times with at least two digits.
func spell(times []time.Duration) string {
	if seconds := median(times); seconds >= 0.1 {
		return fmt.Sprintf("%.2f s", seconds)
	}
	return fmt.Sprintf("%.1f ms", 1000*median(times))
}
