// Package document reads the YAML of a job file as text that knows where it
// stands. No scalar is typed by YAML: 010 and no are just what they say.
//
// A mistake abandons the reading at once, and [Catch] turns that into an error
// with the line and a caret. So the code that gives a job its meaning can be
// written as if the file were right.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a job file. Aliases count each time that they are used.
const (
	MaxBytes = 1 << 20
	maxNodes = 200_000
	maxDepth = 100
)

type file struct {
	name  string
	lines []string
	nodes int
}

func (f *file) line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return strings.TrimSuffix(f.lines[number-1], "\r")
}

// Parse returns the root of a job file.
func Parse(name, text string) Node {
	f := &file{name: name, lines: strings.Split(text, "\n")}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		Abandon(&Error{File: name, Line: 1, Message: "the job file is empty"})
	} else if err != nil {
		Abandon(f.syntaxError(err))
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		Abandon(f.syntaxError(err))
	} else if err == nil && second.Content[0].Tag != "!!null" {
		Node{f, second.Content[0]}.Fail("a job file holds one job, but another starts here")
	}
	root := f.node(first.Content[0])
	root.inspect(0, false)
	return root
}

func (f *file) node(n *yaml.Node) Node { return Node{f, cmp.Or(n.Alias, n)} }

const quotingHint = "put it in double quotes"

func (f *file) syntaxError(err error) *Error {
	e := &Error{File: f.name, Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if parts := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(e.Message); parts != nil {
		e.Line, _ = strconv.Atoi(parts[1]) // they are digits
		e.Message = parts[2]
	}
	// The library names the line on which the collection starts, or the one before.
	suspect := regexp.MustCompile(`[{\[](?:[^"]|"[^"]*")*?(\$\{|\w\[)|: ('[^']*' *[^\s,}\]#]|[-,*%@]\s*$|\*[^\w\s])|(\t)`)
	for number := e.Line; number <= len(f.lines); number++ {
		if found := suspect.FindStringSubmatchIndex(f.line(number)); found != nil {
			e.Line, e.Start, e.End = number, max(found[2], found[4], found[6]), found[1]
			if found[6] >= 0 {
				e.Message += "; indent with spaces, not tabs"
			} else {
				e.Message += "; YAML may have cut a value here, so " + quotingHint
			}
			break
		}
	}
	if e.End == 0 && regexp.MustCompile(`expected (key|'-')|mapping values`).MatchString(e.Message) {
		e.Message += "; check the indentation from this line on, and put a value that holds a colon in double quotes"
	}
	e.Excerpt = f.line(e.Line)
	return e
}

// inspect refuses what YAML allows but a job cannot mean.
func (n Node) inspect(depth int, inFlow bool) {
	if n.file.nodes++; n.file.nodes > maxNodes || depth > maxDepth {
		n.Fail("the job file is beyond the limits of %d values and %d levels", maxNodes, maxDepth)
	}
	y := n.yaml
	if y.Style&yaml.TaggedStyle != 0 {
		n.Fail("YAML takes %s for a tag, so %s", y.Tag, quotingHint)
	}
	if inFlow && y.Kind == yaml.ScalarNode && y.Style == 0 && isCut(y.Value) {
		n.Fail("YAML has cut this at a comma, so %s", quotingHint)
	}
	keys := map[string]bool{}
	for i, child := range y.Content {
		child := n.file.node(child)
		child.inspect(depth+1, y.Style&yaml.FlowStyle != 0)
		if y.Kind == yaml.MappingNode && i%2 == 0 {
			if keys[strings.ToLower(child.Text())] {
				child.Fail("the key %q is repeated", child.Text())
			}
			keys[strings.ToLower(child.Text())] = true
		}
	}
}

// isCut reports whether text opens something that it does not close.
func isCut(text string) bool {
	parts := strings.Split(text, "'")
	var outside strings.Builder
	for i := 0; i < len(parts); i += 2 {
		outside.WriteString(parts[i])
	}
	code := outside.String()
	typed := strings.Count(code, "map<")+strings.Count(code, "struct<") > strings.Count(code, ">")
	return typed || strings.Count(code, "(") > strings.Count(code, ")") || len(parts)%2 == 0 && strings.ContainsAny(code, " (=")
}

// Canonical returns n's contents without its comments and layout.
func (n Node) Canonical() string {
	if n.yaml.Kind == yaml.ScalarNode {
		return strconv.Quote(n.source())
	}
	parts := make([]string, len(n.yaml.Content))
	for i, child := range n.yaml.Content {
		parts[i] = n.file.node(child).Canonical()
	}
	return fmt.Sprint(n.yaml.Kind, parts)
}
