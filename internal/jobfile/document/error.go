package document

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// An Error is a mistake in a job file, and where it is.
type Error struct {
	File    string
	Line    int
	Message string

	// The caret stands under Excerpt from the byte Start up to End, if End > 0.
	Excerpt    string
	Start, End int

	cause error
}

// Error shows no password that a URL in the job has.
func (e *Error) Error() string {
	masked := *e
	masked.Message, masked.Excerpt = maskPasswords(e.Message), maskPasswords(e.Excerpt)
	return masked.text()
}

// maskPasswords leaves each byte in its place, for the caret's sake.
func maskPasswords(text string) string {
	masked := []byte(text)
	for _, pattern := range []string{`://[^\s:/]*:(.+)@`, `(?i)(?:password|passwd|pwd)(?:=|: *)([^\s&,}]+)`} {
		for _, at := range regexp.MustCompile(pattern).FindAllStringSubmatchIndex(text, -1) {
			copy(masked[at[2]:], strings.Repeat("*", at[3]-at[2]))
		}
	}
	return string(masked)
}

func (e *Error) text() string {
	text := fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	if e.Excerpt == "" {
		return text
	}
	const context = 100 // bytes of a long line to show on each side
	start := min(e.Start, len(e.Excerpt))
	end := min(max(e.End, start), start+context, len(e.Excerpt))
	show := func(from, to int) string {
		return strings.ToValidUTF8(strings.NewReplacer("\t", " ", "\n", " ").Replace(e.Excerpt[from:to]), "")
	}
	before, marked := show(max(start-context, 0), start), show(start, end)
	text += "\n    " + before + marked + show(end, min(end+context, len(e.Excerpt)))
	if e.End > 0 {
		text += "\n    " + strings.Repeat(" ", utf8.RuneCountInString(before)) + strings.Repeat("^", max(utf8.RuneCountInString(marked), 1))
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// abandon carries an error from Fail or Abandon to Catch.
type abandon struct{ err error }

// Abandon ends the nearest [Catch] with err, unless that is nil.
func Abandon(err error) {
	if err != nil {
		panic(abandon{err})
	}
}

// Catch runs f, and returns the error with which it was abandoned, if any.
func Catch(f func()) (err error) {
	defer func() {
		if value := recover(); value != nil {
			abandoned, ok := value.(abandon)
			if !ok {
				panic(value)
			}
			err = abandoned.err
		}
	}()
	f()
	return nil
}

// Fail abandons the reading with a mistake at n. The format is as for fmt.Errorf.
func (n Node) Fail(format string, args ...any) { n.FailWithin(0, len(n.source()), format, args...) }

// Check fails at n if err is not nil.
func (n Node) Check(err error) {
	if err != nil {
		n.Fail("%w", err)
	}
}

// FailWithin is like Fail, for some bytes of n's [Node.Expression].
func (n Node) FailWithin(start, end int, format string, args ...any) {
	cause := fmt.Errorf(format, args...)
	e := &Error{File: n.file.name, Line: n.yaml.Line, Message: cause.Error(), Excerpt: n.file.line(n.yaml.Line), cause: cause}
	at := len(string([]rune(e.Excerpt)[:min(max(n.yaml.Column-1, 0), utf8.RuneCountInString(e.Excerpt))]))
	if strings.HasPrefix(e.Excerpt[at:], `"`) {
		at++
	}
	// Text that YAML has folded or unescaped is not in the line as we know it.
	if !strings.HasPrefix(e.Excerpt[at:], n.source()) {
		e.Excerpt, at = n.source(), 0
	}
	e.Start, e.End = at+start, at+max(min(end, len(n.source())), start+1)
	Abandon(e)
}
