package process

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode"
)

// An Error says how a command failed. Its text is to follow the command's name.
type Error struct {
	How string

	// Status is as a shell gives it, or -1 if more than the status is wrong.
	Status int

	// Stderr holds the last lines of standard error.
	Stderr [][]byte
}

func (e *Error) Error() string {
	if len(e.Stderr) == 0 {
		return e.How
	}
	lines := []string{e.How + "; its stderr ended with:"}
	for _, line := range e.Stderr {
		lines = append(lines, Printable(line))
	}
	return strings.Join(lines, "\n    ")
}

// Printable returns a line without what would disturb a terminal or a log.
func Printable(line []byte) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return '?'
		}
		return r
	}, string(line))
}

const (
	tailLines     = 8 // with the error itself, they fit the last ten lines of a log
	tailLineBytes = 400
	longestLine   = 64 << 10
)

// A tail keeps the end of a stream, in bounded memory.
type tail struct{ lines [][]byte }

// collect reads r to its end. A CR ends a line too, as in a progress bar. Of an
// overlong line only the start is seen.
func (t *tail) collect(r io.Reader, claim func([]byte) bool) {
	lines := bufio.NewReaderSize(r, longestLine)
	for continued := false; ; {
		text, cut, err := lines.ReadLine()
		if err != nil {
			return
		}
		for line := range bytes.SplitSeq(text, []byte("\r")) {
			if !continued && (claim == nil || !claim(line)) && len(bytes.TrimSpace(line)) > 0 {
				t.add(line[:min(len(line), tailLineBytes)])
			}
			continued = false
		}
		continued = cut
	}
}

func (t *tail) add(line []byte) {
	var spare []byte
	if len(t.lines) == tailLines {
		spare = t.lines[0][:0]
		t.lines = t.lines[:copy(t.lines, t.lines[1:])]
	}
	t.lines = append(t.lines, append(spare, line...))
}
