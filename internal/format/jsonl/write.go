package jsonl

import (
	"context"
	"io"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
)

// NewWriter implements tabular.Format. A document has one row on each line.
func (f *Format) NewWriter(_ context.Context, w io.Writer, schema column.Schema) (tabular.Writer, error) {
	encoder := jsonvalue.NewEncoder(f.options.Spelling.Zone)
	encoder.Printer.ISO = true
	out := &textual.Output{To: w, Null: "null", Printer: encoder.Printer, Special: jsonvalue.Special, AppendValue: encoder.Append}
	opening, ending := "{", "}\n"
	if f.options.Document {
		out.Start, out.Separator, out.End = []byte("["), ",", []byte("\n]\n")
		opening, ending = "\n{", "}"
	}
	before := opening
	for _, c := range schema {
		out.Fields = append(out.Fields, textual.Field{
			Before:  string(jsonvalue.AppendString([]byte(before), []byte(c.Name))) + ":",
			Printed: c.Type.Kind < column.String,
			Quoted:  c.Type.Kind == column.String || jsonvalue.IsTime(c.Type),
		})
		before, opening = ",", ""
	}
	out.Ending = opening + ending
	return out, nil
}
