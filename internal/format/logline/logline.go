// Package logline cuts lines of text into named fields, by a regular expression
// or by the hand-written matcher of a well-known log format.
//
// Matching only notes where each field lies, so text is never copied. The fields
// that are wanted as another type are then converted a column at a time.
package logline

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/regex"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// A Pattern is a shape of line. It is safe for concurrent use.
type Pattern struct {
	// Fields have the types that suit them best.
	Fields column.Schema

	name string

	// newMatcher is called once for each parser.
	newMatcher func() matcher

	// readTime, if set, reads the field that is a timestamp.
	readTime func(c *clock, text []byte) (int64, error)
}

// A matcher reports whether a line has a pattern's shape, and sets the span of each field.
type matcher func(line []byte, fields []span) bool

// A span is where a field lies in its line.
type span struct{ start, end int }

var absent = span{-1, -1}

var (
	text      = column.Of(column.String)
	number    = column.Of(column.Int)
	timestamp = column.Of(column.Timestamp)
)

var named = []*Pattern{
	{name: "combined_log", Fields: accessFields, newMatcher: func() matcher { return matchCombined }, readTime: (*clock).accessTime},
	{name: "common_log", Fields: accessFields, newMatcher: func() matcher { return matchCommon }, readTime: (*clock).accessTime},
	{name: "syslog", Fields: syslogFields, newMatcher: func() matcher { return matchSyslog }, readTime: (*clock).syslogTime},
}

// Compile returns the log format with the given name, or else the pattern of a
// regular expression, whose named groups are the fields.
func Compile(source string) (*Pattern, error) {
	var names []string
	for _, p := range named {
		if names = append(names, p.name); p.name == source {
			return p, nil
		}
	}
	expression, err := regex.Compile(source)
	if err != nil {
		return nil, err
	}
	p := &Pattern{name: "the pattern"}
	var groups []int
	for group, name := range expression.Names {
		if p.Fields.Index(name) >= 0 {
			return nil, fmt.Errorf("two groups are named %s", name)
		} else if name != "" {
			groups = append(groups, group)
			p.Fields = append(p.Fields, column.Field{Name: name, Type: &column.Type{Kind: column.String, Undeclared: true}})
		}
	}
	if len(groups) == 0 {
		return nil, errors.New(`write combined_log, common_log, syslog, or a regular expression with groups such as (?P<name>\S+)` + suggest.Hint(source, names))
	}
	p.newMatcher = func() matcher { return matchGroups(expression.NewMatcher(), groups) }
	return p, nil
}

// matchGroups returns a matcher whose fields are the groups with the given numbers.
func matchGroups(expression *regex.Matcher, groups []int) matcher {
	return func(line []byte, fields []span) bool {
		found := expression.Find(line)
		for i := 0; found != nil && i < len(groups); i++ {
			fields[i] = span{found[2*groups[i]], found[2*groups[i]+1]}
		}
		return found != nil
	}
}

// Options settle the times that do not say everything.
type Options struct {
	// Zone is that of times with no offset. Nil means UTC.
	Zone *time.Location

	// Near, if set, gives a time with no year the one that puts it closest.
	Near time.Time
}

// A Parser reads the lines of one pattern. It is not safe for concurrent use.
type Parser struct {
	pattern  *Pattern
	match    matcher
	mismatch error
	wanted   []int
	spans    []span

	texts, values []*column.Vector // of each field
	speller       *spelling.Parser
	clock         clock
	failures      []spelling.Failure
}

// NewParser returns a parser that gives each field the type at its place, which
// is not nested, and leaves out those whose type is nil.
func (p *Pattern) NewParser(types []*column.Type, o Options) *Parser {
	parser := &Parser{
		pattern: p, match: p.newMatcher(), mismatch: fmt.Errorf("the line does not match %s", p.name), spans: make([]span, len(types)),
		texts: make([]*column.Vector, len(types)), values: make([]*column.Vector, len(types)),
		speller: spelling.NewParser(spelling.Options{Zone: o.Zone}), clock: clock{zone: spelling.NewZone(o.Zone), near: o.Near},
	}
	parser.speller.BlankIsNull = true
	for i, t := range types {
		if t == nil {
			continue
		}
		parser.wanted, parser.values[i] = append(parser.wanted, i), column.NewVector(t)
		if parser.texts[i] = parser.values[i]; t.Kind != column.String {
			parser.texts[i] = column.NewVector(text)
		}
	}
	return parser
}

// Parse returns the fields of lines, which are valid until the next call and as
// long as lines is. The fields of a null are null. A row that does not match, or
// whose wanted fields do not fit their types, has one failure; they are in order.
func (p *Parser) Parse(lines *column.Vector) ([]*column.Vector, []spelling.Failure) {
	p.failures = p.failures[:0]
	p.cut(lines)
	for _, i := range p.wanted {
		field, value, before := p.pattern.Fields[i], p.values[i], len(p.failures)
		if field.Type.Kind == column.Timestamp && value.Type.Kind == column.Timestamp {
			p.readTimes(value, p.texts[i])
		} else if value != p.texts[i] {
			p.failures = p.speller.Parse(value, p.texts[i], p.failures)
		}
		spelling.Within(field.Name, p.failures[before:])
	}
	slices.SortStableFunc(p.failures, func(a, b spelling.Failure) int { return a.Row - b.Row })
	return p.values, slices.CompactFunc(p.failures, func(a, b spelling.Failure) bool { return a.Row == b.Row })
}

func (p *Parser) cut(lines *column.Vector) {
	for _, i := range p.wanted {
		p.texts[i].Resize(lines.Len)
		p.texts[i].Data = lines.Data
	}
	for row := range lines.Len {
		matched := !lines.IsNull(row) && p.match(lines.Bytes(row), p.spans)
		if !matched && !lines.IsNull(row) {
			p.failures = append(p.failures, spelling.Failure{Row: row, Err: p.mismatch})
		}
		base := lines.Bounds[2*row]
		for _, i := range p.wanted {
			field, s := p.texts[i], p.spans[i]
			if !matched || s == absent {
				s = span{}
				field.SetNull(row)
			}
			field.Bounds[2*row], field.Bounds[2*row+1] = base+uint32(s.start), base+uint32(s.end)
		}
	}
}

func (p *Parser) readTimes(dst, src *column.Vector) {
	dst.Resize(src.Len)
	for row := range src.Len {
		var err error
		if src.IsNull(row) {
			dst.SetNull(row)
		} else if dst.Ints[row], err = p.pattern.readTime(&p.clock, src.Bytes(row)); err != nil {
			dst.SetNull(row)
			p.failures = append(p.failures, spelling.Failure{Row: row, Err: fmt.Errorf("%q %w", spelling.Excerpt(src.Bytes(row)), err)})
		}
	}
}
