package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/units"
)

func (b *bench) report(w io.Writer, results []*result) {
	limit := "each program's default memory"
	if b.memory > 0 {
		limit = "a memory limit of " + units.FormatSize(b.memory) + " (Polars and the examples take none)"
	}
	fmt.Fprintf(w, "Inputs of %s, %d cores, %s, rounds: %d. Times are medians. Speed is relative to the fastest peer.\n"+
		"Time leaves out the start-up of Python and of Spark; CPU time does not.\n\n",
		units.FormatSize(b.size), runtime.GOMAXPROCS(0), limit, b.rounds)
	fmt.Fprintln(w, "| Workload | Program | Time | Speed | CPU time | Peak memory | Output lines |")
	fmt.Fprintln(w, "|---|---|--:|--:|--:|--:|--:|")
	for _, r := range results {
		if r.err != nil {
			fmt.Fprintf(w, "| %s | %s | failed | | | | |\n", r.workload, r.name)
			continue
		}
		speed := "no peer"
		if best := fastestPeer(results, r.workload); best > 0 {
			speed = fmt.Sprintf("%.2fx", best/median(r.times))
		}
		fmt.Fprintf(w, "| %s | %s | %.2f s | %s | %.2f s | %s | %d |\n",
			r.workload, r.name, median(r.times), speed, median(r.cpuTimes), units.FormatSize(r.peakMemory), r.digests[0].lines)
	}
	if mean, n := meanSpeed(results); n > 1 {
		fmt.Fprintf(w, "\nThe geometric mean of our %d speeds is %.2fx.\n", n, mean)
	}
}

// meanSpeed returns the geometric mean of the n speeds of ours that have a peer.
func meanSpeed(results []*result) (mean float64, n int) {
	var logs float64
	for _, r := range results {
		if best := fastestPeer(results, r.workload); r.ours && r.err == nil && best > 0 {
			logs, n = logs+math.Log(best/median(r.times)), n+1
		}
	}
	return math.Exp(logs / float64(n)), n
}

// fastestPeer returns the least median time of a peer in seconds, or 0 if none ran.
func fastestPeer(results []*result, workload string) (best float64) {
	for _, r := range results {
		if r.workload == workload && !r.ours && r.err == nil && (best == 0 || median(r.times) < best) {
			best = median(r.times)
		}
	}
	return best
}

// median returns seconds.
func median(times []time.Duration) float64 {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]).Seconds() / 2
}
