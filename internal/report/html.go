package report

import (
	_ "embed" // the style sheet
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/units"
)

//go:embed page.css
var styleSheet string

// html returns a page that has no script, and may load nothing.
func (r *Report) html() []byte {
	var p page
	p.put(`<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`)
	p.put(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`)
	p.put(`<title>%s: %s</title>`, r.Command, r.Status)
	p.WriteString("<style>\n" + styleSheet + "</style>\n")
	p.put(`<h1>%s <span class="%s">%[2]s</span></h1>`, r.Command, r.Status)
	p.put(`<p class="note">Started %s, exit code %d</p>`, r.Started.Format("2006-01-02 15:04:05 MST"), r.ExitCode)
	if r.Error != "" {
		p.put(`<pre>%s</pre>`, r.Error)
	}
	p.tiles(r)
	p.table("Days", []string{"Day", "Status", "#Time", "#Bad rows", "Error"}, rowsOf(r.Days, func(d Day) []any {
		return []any{d.Day, d.Status, formatSeconds(d.Seconds), d.BadRows, d.Error}
	}))
	stages, ofDay := r.stagesToShow()
	p.graph("Stage graph"+ofDay, stages)
	p.timeline(r)
	p.stages(ofDay, stages)
	p.table("Last failed attempts", []string{"#Stage", "#Partition", "#Attempt", "Worker", "Error"}, rowsOf(r.Failures, func(f Failure) []any {
		return []any{f.Stage, f.Partition, f.Attempt, f.Worker, f.Error}
	}))
	p.files(r)
	p.sums("Locality", "Where tasks ran", "#Attempts", r.Locality)
	p.sums("Counters", "Counter", "#Value", r.Counters)
	p.put(`</html>`)
	return p.Bytes()
}

func (p *page) tiles(r *Report) {
	p.put(`<dl>`)
	for _, tile := range [][2]any{
		{"Time", formatSeconds(r.Seconds)},
		{"Read", units.FormatSize(r.Bytes.Read)},
		{"Shuffled", units.FormatSize(r.Bytes.ShuffleWritten)},
		{"Spilled", units.FormatSize(r.Spilled)},
		{"Written", units.FormatSize(r.Bytes.Written)},
		{"Peak memory", units.FormatSize(max(r.PeakMemory, r.WorkerPeakMemory))},
		{"Retries", r.Retries},
		{"Bad rows", r.BadRows},
	} {
		p.put(`<div><dt>%s</dt><dd>%v</dd></div>`, tile[0], tile[1])
	}
	p.put(`</dl>`)
}

// stagesToShow picks, of a backfill, the stages of its slowest day. The days all
// run one job, and would only repeat each other.
func (r *Report) stagesToShow() (stages []Stage, ofDay string) {
	if len(r.Days) == 0 {
		return r.Stages, ""
	}
	ran := map[string][]Stage{}
	for _, st := range r.Stages {
		ran[st.Day] = append(ran[st.Day], st)
	}
	var slowest Day
	for _, day := range r.Days {
		if ran[day.Day] != nil && day.Seconds >= slowest.Seconds {
			slowest = day
		}
	}
	return ran[slowest.Day], " of the slowest day, " + slowest.Day
}

func (p *page) stages(ofDay string, stages []Stage) {
	size := units.FormatSize
	p.table("Stages"+ofDay, []string{"Stage", "Status", "#Tasks", "#Time", "#Read", "#From shuffle", "#To shuffle", "#Written", "#Retries"},
		rowsOf(stages, func(s Stage) []any {
			b := s.Bytes
			return []any{s.title(), s.Status, s.tasks(), formatSeconds(s.Seconds), size(b.Read), size(b.ShuffleRead), size(b.ShuffleWritten), size(b.Written), s.Retries}
		}))
	p.table("Skew"+ofDay, []string{"Stage", "#Median task", "#Slowest", "#Its partition", "#Median input", "#Largest", "#Its partition", "#Largest / median"},
		rowsOf(stages, func(s Stage) []any {
			t, b, ratio := s.TaskSeconds, s.TaskBytes, "-"
			if b.Median > 0 {
				ratio = fmt.Sprintf("%.1f", b.Max/b.Median)
			}
			return []any{s.title(), formatSeconds(t.Median), formatSeconds(t.Max), t.MaxPartition, size(int64(b.Median)), size(int64(b.Max)), b.MaxPartition, ratio}
		}))
	for _, s := range stages {
		if len(s.HeavyKeys) > 0 {
			p.heavyKeys(s)
		}
	}
}

func (p *page) heavyKeys(s Stage) {
	p.put(`<h3>Heaviest keys of stage %s</h3><table class="keys">`, s.title())
	p.put(`<tr><th>Key</th><th class="figure">Records, estimated</th><th></th></tr>`)
	for _, k := range s.HeavyKeys {
		share := 100 * float64(k.Records) / float64(s.HeavyKeys[0].Records)
		p.put(`<tr><td><code>%s</code></td><td class="figure">%d</td><td><div class="bar c%d" style="width:%.1f%%"></div></td></tr>`,
			PrintableLine(k.Key), k.Records, colorOf(s.ID), share)
	}
	p.put(`</table>`)
}

func (p *page) files(r *Report) {
	p.table("Inputs", []string{"Path", "#Files", "#Size"}, rowsOf(r.Inputs, func(in meter.Input) []any {
		return []any{PrintableLine(in.Path), in.Files, units.FormatSize(in.Bytes)}
	}))
	if r.InputsOmitted > 0 {
		p.put(`<p class="note">And %d more.</p>`, r.InputsOmitted)
	}
	p.table("Outputs", []string{"Path", "Mode", "State", "#Files"}, rowsOf(r.Outputs, func(out meter.Output) []any {
		return []any{PrintableLine(out.Path), out.Mode, strings.ReplaceAll(out.State, "_", " "), out.Files}
	}))
}

func (p *page) sums(heading, what, howMany string, sums map[string]int64) {
	p.table(heading, []string{what, howMany}, rowsOf(slices.Sorted(maps.Keys(sums)), func(name string) []any {
		return []any{PrintableLine(name), sums[name]}
	}))
}

func (s Stage) title() string { return fmt.Sprint(s.ID, " ", s.Name) }
func (s Stage) tasks() string { return fmt.Sprintf("%d/%d", s.Done, s.Tasks) }
