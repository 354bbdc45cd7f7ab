package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rddbatch/rddbatch/internal/units"
)

const (
	redrawPause  = 250 * time.Millisecond
	figuresWidth = 57 // what a live line needs beside its name

	// The pause between plain lines doubles, so that a log stays short.
	firstLogPause, longestLogPause = 5 * time.Second, 10 * time.Minute

	// An estimate needs so much of a stage's time and work to go by.
	leastSeconds, leastFraction = 0.5, 0.01
)

// Progress shows a run's stages until it is stopped: as live lines on a terminal,
// and otherwise as a plain line now and then. A short run shows nothing.
type Progress struct {
	run   *Run
	to    io.Writer
	size  func() (columns, rows int) // nil unless it is on a terminal
	color bool

	mu    sync.Mutex
	timer *time.Timer // nil once stopped
	pause time.Duration
	drawn int // lines above the cursor
}

// ShowProgress starts to show the run on w.
func (run *Run) ShowProgress(w io.Writer) *Progress {
	p := &Progress{run: run, to: w, size: terminalSize(w), color: os.Getenv("NO_COLOR") == "", pause: firstLogPause}
	if p.size != nil {
		p.pause = redrawPause
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(p.pause, p.tick)
	return p
}

// terminalSize returns nil unless w is a terminal that can move its cursor.
func terminalSize(w io.Writer) func() (columns, rows int) {
	file, ok := w.(*os.File)
	if term := os.Getenv("TERM"); !ok || term == "" || term == "dumb" {
		return nil
	}
	ask := func() (*unix.Winsize, error) { return unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ) }
	if _, err := ask(); err != nil {
		return nil
	}
	return func() (columns, rows int) {
		if size, err := ask(); err == nil && size.Col > 0 && size.Row > 0 {
			return int(size.Col), int(size.Row)
		}
		return 80, 24
	}
}

// Stop leaves the lines as they stand at the end, with the cursor below them. It
// may be called again, and on a nil Progress.
func (p *Progress) Stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		if p.timer = nil; p.drawn > 0 {
			p.draw(time.Now())
		}
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.timer == nil:
		return
	case p.size != nil:
		p.draw(time.Now())
	default:
		p.log(time.Now())
		p.pause = min(2*p.pause, longestLogPause)
	}
	p.timer.Reset(p.pause)
}

// draw replaces the lines that it drew before. They must neither wrap nor scroll
// out of sight, or the cursor could not find the first one again.
func (p *Progress) draw(now time.Time) {
	columns, rows := p.size()
	var screen strings.Builder
	if p.drawn > 0 {
		fmt.Fprintf(&screen, "\r\x1b[%dA", p.drawn)
	}
	lines := p.run.lines(now)
	lines = lines[max(len(lines)-max(rows-1, 1), 0):]
	nameWidth := min(max(columns-figuresWidth, 12), 40)
	for _, l := range lines {
		text := fmt.Sprintf("%-*.*s %3.0f%% %15s %8s %10s  %s", nameWidth, nameWidth, l.name, l.percent, l.tasks, l.bytes, l.rate, l.time)
		if text = fmt.Sprintf("%.*s", max(columns-1, 1), text); p.color {
			text = l.color + text + "\x1b[0m"
		}
		screen.WriteString(text + "\x1b[K\n")
	}
	p.drawn = len(lines)
	fmt.Fprint(p.to, screen.String())
}

func (p *Progress) log(now time.Time) {
	stamp, lines := now.Format(time.RFC3339), p.run.lines(now)
	if p.run.day != "" {
		stamp += " " + p.run.day + ":"
	}
	idle := true
	for _, l := range lines {
		if l.running {
			idle = false
			fmt.Fprintf(p.to, "%s stage %s: %.0f%%, %s, %s, %s, %s\n", stamp, l.name, l.percent, l.tasks, l.bytes, l.rate, l.time)
		}
	}
	if idle {
		fmt.Fprintf(p.to, "%s no task is running: listing, publishing or waiting\n", stamp)
	}
}

// A line is the state of a stage, in words.
type line struct {
	name, tasks, bytes, rate, time string
	percent                        float64
	running                        bool
	color                          string
}

func (run *Run) lines(now time.Time) (lines []line) {
	run.recorder.mu.Lock()
	defer run.recorder.mu.Unlock()
	for _, st := range run.stages {
		lines = append(lines, st.line(now))
	}
	return lines
}

func (st *stage) line(now time.Time) line {
	const green, cyan, red = "\x1b[32m", "\x1b[36m", "\x1b[31m"
	bytes, fraction := st.advance()
	l := line{
		name: fmt.Sprint(st.ID, " ", PrintableLine(st.Name)), tasks: fmt.Sprintf("%d/%d tasks", st.Done, st.Tasks),
		bytes: units.FormatSize(bytes), percent: min(100*fraction, 99), running: len(st.running) > 0 && st.Done < st.Tasks, color: cyan,
	}
	if !l.running {
		now = st.latest
	}
	elapsed := max(now.Sub(st.started).Seconds(), 1e-6)
	l.rate = units.FormatSize(int64(float64(bytes)/elapsed)) + "/s"
	switch {
	case st.Done == st.Tasks:
		l.percent, l.time, l.color = 100, "took "+formatSeconds(elapsed), green
	case !l.running && len(st.failing) > 0:
		l.time, l.color = "failed", red
	case !l.running:
		l.time = "idle"
	case elapsed < leastSeconds || fraction < leastFraction:
		l.time = "starting"
	default:
		l.time = max(time.Duration(elapsed*(1-fraction)/fraction*float64(time.Second)).Round(time.Second), time.Second).String() + " left"
	}
	return l
}
