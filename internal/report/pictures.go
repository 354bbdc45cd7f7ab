package report

import (
	"fmt"

	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/internal/units"
)

// colorOf returns which of the style sheet's colors a stage has.
func colorOf(stage int) int { return (stage - 1) % 6 }

// graph draws each stage to the right of those that it reads.
func (p *page) graph(heading string, stages []Stage) {
	const width, height, across, down = 250, 52, 330, 68
	if len(stages) == 0 {
		return
	}
	type place struct{ column, row int }
	places, filled, rows := map[int]place{}, map[int]int{}, 0
	for _, s := range stages {
		column := 0
		for _, parent := range s.Parents {
			column = max(column, places[parent].column+1)
		}
		places[s.ID] = place{column, filled[column]}
		filled[column]++
		rows = max(rows, filled[column])
	}

	// It shrinks to fit the page, but only as far as it can be read.
	whole := (len(filled)-1)*across + width + 2
	p.put(`<h2>%s</h2><div class="scroll"><svg id="graph" viewBox="0 0 %d %d" style="max-width:%[2]dpx;min-width:%[4]dpx">`, heading, whole, rows*down, whole*3/4)
	for _, s := range stages {
		for _, parent := range s.Parents {
			from, to := places[parent], places[s.ID]
			x1, y1, x2, y2 := from.column*across+width, from.row*down+height/2, to.column*across, to.row*down+height/2
			p.put(`<path class="edge" d="M%d %d C%d %[2]d %[3]d %[5]d %[4]d %[5]d m-7 -4 l7 4 l-7 4"/>`, x1, y1, (x1+x2)/2, x2, y2)
		}
	}
	for _, s := range stages {
		at := places[s.ID]
		p.put(`<g transform="translate(%d %d)"><title>%s: %s</title>`, at.column*across+1, at.row*down+1, s.title(), s.Status)
		p.put(`<rect class="box %s" width="%d" height="%d" rx="4"/><rect class="c%d" width="6" height="%[3]d"/>`, s.Status, width, height, colorOf(s.ID))
		p.put(`<text x="14" y="21" font-weight="600">%s</text>`, fmt.Sprintf("%.30s", s.title()))
		p.put(`<text x="14" y="40" class="note">%s tasks, %s</text>`, s.tasks(), formatSeconds(s.Seconds))
		if s.Bytes.ShuffleWritten > 0 {
			p.put(`<text x="%d" y="18" class="note">%s</text>`, width+5, units.FormatSize(s.Bytes.ShuffleWritten))
		}
		p.put(`</g>`)
	}
	p.put(`</svg></div>`)
}

// timeline draws a row for each slot of each worker.
func (p *page) timeline(r *Report) {
	const left, width, row, ticks = 170, 790, 20, 5
	if len(r.lanes) == 0 {
		return
	}
	height, scale := len(r.lanes)*row, width/r.Seconds
	p.put(`<h2>Tasks by worker</h2><svg id="timeline" viewBox="0 0 1000 %d">`, height+22)
	for i := range ticks + 1 {
		p.put(`<path class="grid" d="M%d 0 v%d"/><text class="note" x="%[1]d" y="%[3]d" text-anchor="middle">%s</text>`,
			left+i*width/ticks, height+4, height+18, formatSeconds(r.Seconds*float64(i)/ticks))
	}
	for i, l := range r.lanes {
		if i == 0 || l.worker != r.lanes[i-1].worker {
			p.put(`<text y="%d"><title>%s</title>%s</text>`, i*row+14, l.worker, fmt.Sprintf("%.22s", l.worker))
		}
		for _, s := range l.spans {
			p.put(`<rect class="%s" x="%.2f" y="%d" width="%.2f" height="%d"><title>%s</title></rect>`,
				s.class(), left+s.start.Seconds()*scale, i*row+2, max((s.end-s.start).Seconds()*scale-0.5, 0.5), row-4, s.describe())
		}
	}
	p.put(`</svg><p class="note">A row is one slot of a worker, and a bar has its stage's color. Failed attempts are red, and cancelled ones gray.</p>`)
}

func (s span) class() string {
	switch s.outcome {
	case scheduler.TaskFailed:
		return "lost"
	case scheduler.TaskCancelled:
		return "cancelled"
	}
	return fmt.Sprint("c", colorOf(s.stage))
}

func (s span) describe() string {
	text := fmt.Sprintf("stage %d, partition %d", s.stage, s.partition)
	if s.attempts > 1 {
		text += fmt.Sprintf(", and %d more attempts", s.attempts-1)
	}
	return text + ": " + formatSeconds((s.end - s.start).Seconds())
}
