package jobfile

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/jobfile/params"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// An input is files or a feed, how to read it, and the steps that only it goes through.
type input struct {
	number int // in job.inputs
	name   string
	used   bool // whether anything refers to it
	at     document.Node
	fields document.Fields

	feed     feed // nil for files
	paths    []inputPath
	kind     *registry.Kind // nil if the files' names are to say
	options  registry.Options
	declared []declaredColumn
	steps    []step
}

type inputPath struct {
	params.Path
	optional bool
}

type declaredColumn struct {
	column.Field
	at document.Node
}

// formatKeys are the options of formats, and the formats that each applies to.
var formatKeys = map[string]string{
	"header": "csv tsv", "delimiter": "csv tsv", "quote": "csv tsv", "escape": "csv tsv", "null_values": "csv tsv",
	"encoding": "csv tsv json jsonl", "records": "json",
}

var inputKeys = []string{
	"path", "format", "columns", "optional", "steps", "header", "delimiter", "quote", "escape", "null_values",
	"encoding", "decimal", "date_format", "timestamp_format", "records",
}

// input returns the input that a node names, or describes in place.
func (j *job) input(n document.Node) *input {
	in := j.byNode[n]
	if list := n.List(); len(list) == 1 && !list[0].IsMapping() {
		in = cmp.Or(j.named[list[0].Text()], in)
	}
	if in == nil {
		in = new(input)
		j.byNode[n] = in
		j.loadInput(in, n)
	}
	in.used = true
	return in
}

func (j *job) loadInput(in *input, n document.Node) {
	in.number, in.at = len(j.inputs), n
	j.inputs = append(j.inputs, in)
	if n.IsMapping() {
		if j.loadFeed(in, n) {
			return
		}
		in.fields = n.Fields(append(feedKeys(), inputKeys...)...) // so that a misspelled one is recognized
		in.at = in.fields.Need("path")
	}
	always, after := j.loadOptional(in.fields.Get("optional"))
	for _, item := range in.at.List() {
		paths, err := j.params.Paths(item.Text())
		item.Check(err)
		for _, path := range paths {
			if path.Text == "" {
				item.Fail("the path is empty")
			}
			in.paths = append(in.paths, inputPath{path, always || path.Dated && path.Day > after})
		}
	}
	if len(in.paths) == 0 {
		in.at.Fail("an input needs a path")
	}
	in.name = cmp.Or(in.name, in.paths[0].Text)
	in.kind = loadKind(in.fields.Get("format"))
	in.declared = loadColumns(in.fields.Get("columns"))
	in.options = j.loadFormatOptions(in.fields)
	for _, c := range in.declared {
		in.options.Names = append(in.options.Names, c.Name)
	}
	if in.options.NoHeader && len(in.declared) == 0 {
		in.fields.Key("header").Fail(`without a header, "columns" must list every column`)
	}
	in.steps = j.loadSteps(in.fields.Get("steps"))
}

// loadOptional returns whether any path may be absent, or else the day after
// which those with a day in them may.
func (j *job) loadOptional(n document.Node) (always bool, after expr.Date) {
	day, ok := strings.CutPrefix(strings.ToLower(j.text(n)), "after ")
	if !ok {
		return n.Bool(false), math.MaxInt64
	}
	after, err := params.ParseDate(strings.TrimSpace(day), j.zone)
	n.Check(err)
	return false, after
}

func loadKind(n document.Node) *registry.Kind {
	if !n.Given() {
		return nil
	}
	kind, err := registry.ByName(n.Text())
	n.Check(err)
	return kind
}

func loadColumns(n document.Node) (declared []declaredColumn) {
	for _, entry := range n.Entries() {
		t, err := expr.ParseType(entry.Value.Text())
		checkExpression(entry.Value, err)
		declared = append(declared, declaredColumn{column.Field{Name: entry.Key.Text(), Type: t}, entry.Key})
	}
	return declared
}

// checkExpression fails with the caret under the part of n that err is about.
func checkExpression(n document.Node, err error) {
	if e, ok := errors.AsType[*expr.Error](err); ok {
		if n.Expression() != n.Text() {
			e.Message += "; single quotes make text here, so use double quotes or none"
		}
		n.FailWithin(e.Start, e.End, "%s", e.Message)
	}
	n.Check(err)
}

func (j *job) loadFormatOptions(fields document.Fields) (o registry.Options) {
	o.NoHeader = !fields.Get("header").Bool(true)
	if o.Delimiter = fields.Get("delimiter").Text(); o.Delimiter == `\t` || strings.EqualFold(o.Delimiter, "tab") {
		o.Delimiter = "\t"
	}
	if key := fields.Key("delimiter"); key.Given() && o.Delimiter == "" {
		key.Fail(`put the delimiter in double quotes, as in "|"`)
	}
	o.Quote, o.Escape = fields.Get("quote").Text(), fields.Get("escape").Text()
	o.NoQuote = fields.Get("quote").Given() && o.Quote == ""
	for _, value := range fields.Get("null_values").List() {
		o.NullValues = append(o.NullValues, value.Text())
	}
	o.Encoding, o.Records = fields.Get("encoding").Text(), fields.Get("records").Text()
	o.Spelling.Zone = j.zone
	o.Spelling.DateFormat, o.Spelling.TimestampFormat = fields.Get("date_format").Text(), fields.Get("timestamp_format").Text()
	if decimal := fields.Get("decimal"); decimal.Given() {
		o.Spelling.Decimal = ".,"[decimal.OneOf("decimal separator", ".", ",")]
	}
	fields.Check(o.Spelling.Check())
	return o
}

// newFormat returns a format with the options that fields gave.
func newFormat(kind *registry.Kind, options registry.Options, fields document.Fields) tabular.Format {
	for _, key := range inputKeys {
		if formats := formatKeys[key]; formats != "" && fields.Get(key).Given() && !slices.Contains(strings.Fields(formats), kind.Name) {
			fields.Key(key).Fail("%q does not apply to the format %s, only to %s", key, kind.Name, formats)
		}
	}
	format, err := kind.New(options)
	if !fields.Given() {
		document.Abandon(err)
	}
	fields.Check(err)
	return format
}
