package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const lastSuccess = "rddbatch_last_success_timestamp_seconds"

// WriteMetrics replaces the file at path with the report in Prometheus's text
// format. A collector joins all files of a folder, so each series has the file's
// name as a label. After a failure the time of the last success stays.
func (r *Report) WriteMetrics(path string) error {
	success := r.endTime()
	if r.Status != Succeeded {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		success = lastSuccessIn(string(old))
	}
	return replaceFile(path, r.metrics(strings.TrimSuffix(filepath.Base(path), ".prom"), success))
}

func (r *Report) endTime() float64 {
	return float64(r.Started.UnixMilli()+int64(r.Seconds*1000)) / 1000
}

// lastSuccessIn returns 0 if there has been none, so that an alert on its age
// also fires for a job that has never worked.
func lastSuccessIn(metrics string) float64 {
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, lastSuccess+"{") {
			if value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, '}')+1:]), 64); err == nil {
				return value
			}
		}
	}
	return 0
}

func (r *Report) metrics(name string, success float64) []byte {
	m := metrics{labels: "name=" + quoteLabel(name)}
	succeeded := 0.0
	if r.Status == Succeeded {
		succeeded = 1
	}
	m.gauge(lastSuccess, "When a run last succeeded; 0 if none has.", success)
	for _, g := range []struct {
		name, help string
		value      float64
	}{
		{"timestamp_seconds", "When the last run ended.", r.endTime()},
		{"success", "1 if the last run succeeded, else 0.", succeeded},
		{"exit_code", "The last run's exit code.", float64(r.ExitCode)},
		{"duration_seconds", "How long the last run took.", r.Seconds},
		{"read_bytes", "Read from input files.", float64(r.Bytes.Read)},
		{"shuffled_bytes", "Passed between stages.", float64(r.Bytes.ShuffleWritten)},
		{"spilled_bytes", "Written to temporary files for want of memory.", float64(r.Spilled)},
		{"written_bytes", "Written to output files.", float64(r.Bytes.Written)},
		{"bad_rows", "Rows that could not be read or computed.", float64(r.BadRows)},
		{"attempts", "Attempts at tasks.", float64(r.Attempts)},
		{"retries", "Attempts that repeated a failed or lost one.", float64(r.Retries)},
		{"peak_memory_bytes", "Resident memory of the largest process.", float64(max(r.PeakMemory, r.WorkerPeakMemory))},
	} {
		m.gauge("rddbatch_last_run_"+g.name, g.help, g.value)
	}
	m.counters(r.Counters)
	return m.Bytes()
}

// metrics is a file in the making.
type metrics struct {
	bytes.Buffer
	labels string // of every series
}

func (m *metrics) gauge(name, help string, value float64) {
	m.describe(name, help)
	fmt.Fprintf(m, "%s{%s} %s\n", name, m.labels, strconv.FormatFloat(value, 'f', -1, 64))
}

func (m *metrics) describe(name, help string) {
	fmt.Fprintf(m, "# HELP %s %s\n# TYPE %[1]s gauge\n", name, help)
}

func (m *metrics) counters(counters map[string]int64) {
	const family = "rddbatch_last_run_counted"
	// Two names may be spelled alike, and a series that comes twice spoils the file.
	byLabel := map[string]int64{}
	for name, n := range counters {
		byLabel[quoteLabel(name)] += n
	}
	for i, label := range slices.Sorted(maps.Keys(byLabel)) {
		if i == 0 {
			m.describe(family, "The last run's own counters.")
		}
		fmt.Fprintf(m, "%s{%s,counter=%s} %d\n", family, m.labels, label, byLabel[label])
	}
}

func quoteLabel(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(PrintableLine(value)) + `"`
}
