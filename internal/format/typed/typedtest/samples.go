package typedtest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
)

// CheckSamples compares each sample file with the rows in the JSON lines beside
// it, as it is, in small ranges, carried through a writer, and merged.
func CheckSamples(t *testing.T, format Format, glob string) {
	for _, sample := range formattest.Samples(t, glob) {
		t.Run(sample.File.Path[1:], func(t *testing.T) {
			table := ReadAll(t, format, sample)
			var want []byte
			if name, _, _ := strings.Cut(sample.File.Path, "."); name != "/empty" {
				want = formattest.Samples(t, "tables"+name+".jsonl")[0].Data
			}
			table.mustBeLines(t, want)
			MustRead(t, format, Whole(t, format, sample), 997).MustEqual(t, table)
			ReadAll(t, format, table.Write(t, format, 1<<20)).MustEqual(t, table)
			ReadAll(t, format, Merge(t, format, sample, sample)).mustBeLines(t, bytes.Repeat(want, 2))
		})
	}
}

func (table Table) mustBeLines(t *testing.T, lines []byte) {
	t.Helper()
	if n := bytes.Count(lines, []byte("\n")); n != table.Batch.Len {
		t.Fatalf("got %d rows, want %d", table.Batch.Len, n)
	}
	row := 0
	for line := range bytes.Lines(lines) {
		want := parseJSON(line).(map[string]any)
		if len(want) != len(table.Schema) {
			t.Fatalf("got %d columns, want %d", len(table.Schema), len(want))
		}
		for c, f := range table.Schema {
			if got := sampleValue(table.Batch.Columns[c], row); !sameValue(got, want[f.Name]) {
				t.Fatalf("row %d, %s: got %#v, want %#v", row, f.Name, got, want[f.Name])
			}
		}
		row++
	}
}

func parseJSON(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

func sameValue(got, want any) bool {
	switch got := got.(type) {
	case float64:
		text := reflect.ValueOf(want)
		if text.Kind() != reflect.String {
			return false
		}
		f, err := strconv.ParseFloat(text.String(), 64)
		return err == nil && (math.Float64bits(f) == math.Float64bits(got) || math.IsNaN(f) && math.IsNaN(got))
	case []any:
		items, same := want.([]any)
		same = same && len(items) == len(got)
		for i := range got {
			same = same && sameValue(got[i], items[i])
		}
		return same
	case map[string]any:
		fields, same := want.(map[string]any)
		same = same && len(fields) == len(got)
		for name := range got {
			same = same && sameValue(got[name], fields[name])
		}
		return same
	}
	return got == want
}

// sampleValue returns a value as the samples' JSON has it.
func sampleValue(v *column.Vector, i int) any {
	switch t := v.Type; {
	case v.IsNull(i):
		return nil
	case t.Kind >= column.List:
		return nestedValue(v, i)
	case t.Kind == column.Float:
		return v.Floats[i]
	case t.Kind == column.Bytes:
		return hex.EncodeToString(v.Bytes(i))
	case t.Kind == column.Timestamp:
		at, layout := time.UnixMicro(v.Ints[i]).UTC(), "2006-01-02T15:04:05.000000"
		if t.Form == column.Nanos {
			at, layout = at.Add(time.Duration(v.High[i])), layout+"000"
		}
		if !t.Zoneless {
			layout += "Z"
		}
		return at.Format(layout)
	case t.Kind == column.Int && t.Form == column.Millis:
		return time.UnixMicro(v.Ints[i]).UTC().Format("15:04:05.000000")
	case t.Kind == column.Int || t.Kind == column.Bool || t.Kind == column.JSON:
		return parseJSON(spelling.NewPrinter(nil).Append(nil, v, i))
	}
	return string(spelling.NewPrinter(nil).Append(nil, v, i))
}

func nestedValue(v *column.Vector, i int) any {
	fields, items := map[string]any{}, []any{}
	if v.Type.Kind == column.Struct {
		for c, f := range v.Type.Fields {
			fields[f.Name] = sampleValue(v.Children[c], i)
		}
		return fields
	}
	for at, end := v.Range(i); at < end; at++ {
		if items = append(items, sampleValue(v.Children[0], at)); v.Type.Kind == column.Map {
			fields[string(v.Children[0].Bytes(at))] = sampleValue(v.Children[1], at)
		}
	}
	if v.Type.Kind == column.Map {
		return fields
	}
	return items
}
