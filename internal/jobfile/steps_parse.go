package jobfile

import (
	"cmp"
	"slices"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/logline"
	"github.com/rddbatch/rddbatch/internal/jobfile/params"
	"github.com/rddbatch/rddbatch/internal/memory"
	"github.com/rddbatch/rddbatch/internal/table/expr"
)

// parseLines adds the fields of a column of text as columns.
func (p *planner) parseLines(in *relation, s step) *relation {
	pattern, err := logline.Compile(s.value().Text()) // with no parameters, so that ${ means what it does to a regex
	s.value().Check(err)
	scaffolding := p.scaffold(in)
	source := scaffolding.add(p.linesToParse(in, s))
	in = scaffolding.relation()
	width, fields, options := len(in.columns), declaredFields(pattern, s), p.parseOptions(s)

	r := p.derive(slices.Concat(in.columns, fields), in)
	r.passesOrder = true
	r.demand = func() {
		in.need(slices.DeleteFunc(r.neededColumns(source), func(i int) bool { return i >= width })...)
		in.needOrigin()
	}
	r.narrow = func(condition *expr.Expr) { in.narrowBy(condition, in.ownPlace) }
	r.build = func() rows {
		types := make([]*column.Type, len(fields))
		for i, field := range fields {
			if r.needed[width+i] {
				types[i] = field.Type
			}
		}
		return p.transformChecked(in, in.rows(), func(rejects *rejecter, _ *memory.Allowance) batchStep {
			return parsing(pattern.NewParser(types, options), source, rejects)
		})
	}
	all := p.carried(r)
	columns := slices.Clone(all[:width])
	for _, field := range all[width:] {
		columns = assign(columns, field)
	}
	return p.dismantle(p.project(r, columns))
}

func (p *planner) linesToParse(in *relation, s step) computed {
	name, i := s.Get("column"), in.schema().Index("line")
	if name.Given() {
		i = p.find(in, name)
	} else if i < 0 {
		p.askForSurvey(in.open)
		s.Key("parse").Fail(`there is no column "line"; name the one to parse with "column"`)
	}
	c, at := p.carried(in)[i], cmp.Or(name, s.Key("parse"))
	if !isText(c.Type) {
		at.Fail("only text can be parsed, and %s is of type %s", c.Name, c.Type)
	} else if c.Type.Kind != column.String {
		c = p.converted(in, c, undeclaredText, at)
	}
	return c
}

// declaredFields returns a pattern's fields, with the types that the step gives.
func declaredFields(pattern *logline.Pattern, s step) (fields []attribute) {
	var names []string
	for _, field := range pattern.Fields {
		fields, names = append(fields, attribute{Field: field}), append(names, field.Name)
	}
	for _, declared := range loadColumns(s.Get("columns")) {
		if len(declared.Type.Fields) > 0 {
			declared.at.Fail("a field cannot be of type %s; declare it as a string, and cast or split that", declared.Type)
		}
		fields[declared.at.OneOf("field", names...)].Type = declared.Type
	}
	return fields
}

func (p *planner) parseOptions(s step) logline.Options {
	options := logline.Options{Zone: p.zone}
	if near := s.Get("near"); near.Given() {
		day, err := params.ParseDate(p.text(near), p.zone)
		near.Check(err)
		options.Near = time.Unix(0, 0).UTC().AddDate(0, 0, int(day))
	}
	return options
}

// parsing returns one task's step, which appends the fields to each batch.
func parsing(parser *logline.Parser, source int, rejects *rejecter) batchStep {
	var out column.Batch
	var good selector
	return func(b *column.Batch, yield func(*column.Batch) bool) (bool, error) {
		fields, failures := parser.Parse(b.Columns[source])
		var bad []int
		for _, failure := range failures {
			if bad = append(bad, failure.Row); !rejects.row(b, failure.Row, func() error { return failure.Err }) {
				return false, nil
			}
		}
		out.Len, out.Columns = b.Len, append(append(out.Columns[:0], b.Columns...), fields...)
		return good.yieldWithout(&out, bad, yield), nil
	}
}
