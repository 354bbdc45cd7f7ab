package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/units"
)

// Printable spells out, as Go would, each character of a message that a terminal
// or a browser would act on rather than show. Line feeds and tabs stay.
func Printable(message string) string { return spellOut(message, "\n\t") }

// PrintableLine is like [Printable], but leaves one line.
func PrintableLine(text string) string { return spellOut(text, "") }

func spellOut(text, spared string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if isInvalid := r == utf8.RuneError && size == 1; isInvalid || isCommand(r) && !strings.ContainsRune(spared, r) {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func isCommand(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Totals returns what a run's summary adds to its time, such as ", read 1.2 GB".
func (run *Run) Totals() string {
	run.recorder.mu.Lock()
	defer run.recorder.mu.Unlock()
	work, spilled := Work{Locality: map[string]int64{}}, int64(0)
	for _, st := range run.stages {
		work.add(st.Work)
	}
	for _, process := range run.processes {
		spilled += process.Spilled
	}
	var totals strings.Builder
	for _, part := range []struct {
		verb  string
		bytes int64
	}{{"read", work.Bytes.Read}, {"spilled", spilled}, {"wrote", work.Bytes.Written}} {
		if part.bytes > 0 {
			fmt.Fprintf(&totals, ", %s %s", part.verb, units.FormatSize(part.bytes))
		}
	}
	if work.Retries > 0 {
		fmt.Fprint(&totals, ", retries: ", work.Retries)
	}
	return totals.String()
}

// formatSeconds spells a time with two or three digits.
func formatSeconds(s float64) string {
	switch {
	case s < 0.01:
		return fmt.Sprintf("%.1f ms", s*1000)
	case s < 1:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 60:
		return fmt.Sprintf("%.1f s", s)
	}
	return (time.Duration(s) * time.Second).String()
}
