package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/report/meter"
)

// mostInputs bounds the list of inputs, which a shell's glob can make long.
const mostInputs = 1000

// Report returns what has been recorded so far, as the report of a command that
// ends now. No text in it holds any of the secrets.
func (r *Recorder) Report(command string, ending Ending, secrets Secrets) *Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := &Report{
		Version: formatVersion, Command: command, Ending: ending,
		Started: r.started.Truncate(time.Millisecond), Seconds: seconds(time.Since(r.started)),
		Inputs: []meter.Input{}, Outputs: []meter.Output{}, Stages: []Stage{}, Failures: append([]Failure{}, r.failures...),
		Work: Work{Locality: map[string]int64{}}, Counters: map[string]int64{},
		PeakMemory: meter.PeakMemory(), lanes: r.timeline.snapshot(),
	}
	for _, run := range r.runs {
		report.addRun(run)
	}
	for _, st := range r.stages {
		report.Stages = append(report.Stages, st.snapshot(r.started))
		report.add(st.Work)
	}
	// Every day of a backfill may list the same lookup table.
	slices.SortStableFunc(report.Inputs, func(a, b meter.Input) int { return strings.Compare(a.Path, b.Path) })
	report.Inputs = slices.Compact(report.Inputs)
	if extra := len(report.Inputs) - mostInputs; extra > 0 {
		report.Inputs, report.InputsOmitted = report.Inputs[:mostInputs], extra
	}
	report.conceal(secrets.Concealer())
	return report
}

func (r *Report) addRun(run *Run) {
	inputs, outputs, badRows := run.facts.Facts()
	r.Inputs, r.Outputs, r.BadRows = append(r.Inputs, inputs...), append(r.Outputs, outputs...), r.BadRows+badRows
	for name, n := range publicCounters(run.counters()) {
		r.Counters[name] += n
	}
	for _, process := range run.processes {
		r.Spilled += process.Spilled
		r.WorkerPeakMemory = max(r.WorkerPeakMemory, process.PeakMemory)
	}
	if run.day != "" {
		took := cmp.Or(run.ended, time.Now()).Sub(run.started)
		r.Days = append(r.Days, Day{run.day, cmp.Or(run.ending, r.Ending), seconds(took), badRows})
	}
}

// publicCounters leaves out those in which tasks send notes to their driver.
func publicCounters(all map[string]int64) map[string]int64 {
	public := map[string]int64{}
	for name, n := range all {
		if !strings.HasPrefix(name, "\x00") {
			public[name] = n
		}
	}
	return public
}

// conceal passes every text that may have come from outside through hide.
func (r *Report) conceal(hide func(string) string) {
	texts := []*string{&r.Error}
	for i := range r.Inputs {
		texts = append(texts, &r.Inputs[i].Path)
	}
	for i := range r.Outputs {
		texts = append(texts, &r.Outputs[i].Path)
	}
	for i := range r.Days {
		texts = append(texts, &r.Days[i].Error)
	}
	for i := range r.Failures {
		texts = append(texts, &r.Failures[i].Error)
	}
	for _, st := range r.Stages {
		for i := range st.HeavyKeys {
			texts = append(texts, &st.HeavyKeys[i].Key)
		}
	}
	for _, text := range texts {
		*text = hide(*text)
	}
	counters := map[string]int64{}
	for name, n := range r.Counters {
		counters[hide(name)] += n
	}
	r.Counters = counters
}
