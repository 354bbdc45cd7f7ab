package jsonl

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/jsonvalue"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual/textualtest"
)

var idAndName = textualtest.Schema("id", column.Int, "name", column.String)

func format(t testing.TB, o Options) *Format {
	f, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func file(text string) *formattest.Store { return formattest.NewStore("in.json", []byte(text)) }

func checkEverySplit(t *testing.T, o Options, text, want string) {
	t.Helper()
	for size := range int64(len(text) + 1) {
		if got := textualtest.Read(t, format(t, o), file(text), idAndName, size).String(); got != want {
			t.Errorf("%q in ranges of %d gives\n%s, want\n%s", text, size, got, want)
			return
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const one, two = `{"id":1,"name":"é"}`, `{"x":[{"id":"]"}], "Name" : "\u0062", "ID":" 2"}`
	for text, o := range map[string]Options{
		one + "\n" + two + "\n":                       {},
		"\ufeff" + one + "\r\n \r\n\t" + two:          {},
		one + "\n" + two:                              {Document: true},
		"\ufeff [" + one + ",\n" + two + "]":          {},
		"{\n \"id\": 1,\n \"name\": \"é\"\n}\n" + two: {Document: true},
		"{\"id\":1,\"name\":\"\xe9\"}\n" + two:        {Encoding: "windows-1252"},
		`{"a":[1,{"rows":[{}]},"}"],"b":[null,{"rows":[` + one + "," + two + `]}],"c":-1}`: {Records: "b[1].rows"},
	} {
		checkEverySplit(t, o, text, `1,"é" | 2,"b"`)
	}
	checkEverySplit(t, Options{}, "", "")
	checkEverySplit(t, Options{Document: true}, "[]", "")
}

func TestBadRows(t *testing.T) {
	checkEverySplit(t, Options{}, "\ufeff{\"id\":1\n\n{\"id\":1.5}\r\n[]\nnull\n{\"name\":\"\xff\"}\n{\"id\":7,\"x\":01}\n{\"x\":\"\xff\"}", "null,null | "+
		`1: invalid JSON: it ends too soon: {"id":1 | 3: id: cannot read "1.5" as int: it is not a whole number: {"id":1.5} | `+
		`4: expected a JSON object and found "[]": [] | 5: the row is not a JSON object: null | `+
		`6: name: "\xff" is not UTF-8: set encoding, such as windows-1252: `+"{\"name\":\"\xff\"} | "+`7: invalid JSON at byte 14: "1}": {"id":7,"x":01}`)
	checkEverySplit(t, Options{}, "[{\"id\":1},\n{\"id\":\n\"x\"}]", "1,null | 2: id: cannot read \"x\" as int: {\"id\":\n\"x\"}")
}

func TestBrokenDocumentsFail(t *testing.T) {
	for text, want := range map[string]string{
		"{\"rows\":[{},\n{}":               "line 2: invalid JSON: the document ends too soon",
		"{\"rows\":[{},\n{\"a\":}]}":       "line 2: invalid JSON at byte 6",
		`{"rows":[{},]}`:                   `unexpected "]"`,
		`{"rows":[{} {}]}`:                 `unexpected "{"`,
		`{"rows":[],"x":tru}`:              `invalid JSON: "tru"`,
		`{"rows":7}`:                       "expected an array",
		`{"other":[]}`:                     "nothing at rows",
		`{"x":` + strings.Repeat("[", 1e5): "deeper than the limit",
	} {
		if got := textualtest.Read(t, format(t, Options{Records: "rows"}), file(text), idAndName, 0); got.Err == nil || !strings.Contains(got.Err.Error(), want) {
			t.Errorf("%.30q gives %v, want %q", text, got, want)
		}
	}
}

func TestLongDocument(t *testing.T) {
	rows := slices.Repeat([]string{`{"id": 1, "name": "a\"}"}`}, 20000)
	rows[9000], rows[9001], rows[15000] = `{"id":"x"}`, "7", `{"x":"`+strings.Repeat("x", 1<<19)+`"}`
	text := "[" + strings.Join(rows, " ,\n") + "]"
	got := textualtest.Read(t, format(t, Options{}), file(text), idAndName, 0)
	want := `1,"a\"}" | null,null | 1,"a\"}" | 9001: id: cannot read "x" as int: {"id":"x"} | 9002: expected a JSON object and found "7": 7`
	count := len(got.Rows)
	if got.Rows = slices.Compact(got.Rows); count != 19998 || got.String() != want {
		t.Errorf("got %d rows: %v", count, got)
	}
	if got := textualtest.Read(t, format(t, Options{}), file(text[:len(text)-3]), idAndName, 0); !strings.Contains(fmt.Sprint(got.Err), "line 20000") {
		t.Errorf("a cut file gives %v", got.Err)
	}
}

func TestUndeclaredFieldsComeOutAsTheyWentIn(t *testing.T) {
	const text = `{"a":7,"b":"7","c":[1.50,{"d":"\n"}]}` + "\n" + `{"a":true,"b":"q\"","c":null}` + "\n"
	f, s := format(t, Options{}), file(text)
	columns, err := f.Columns(t.Context(), s, s.File)
	document := textualtest.Convert(t, f, s, columns, format(t, Options{Document: true}))
	if got := textualtest.Convert(t, f, file(string(document)), columns, f); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestLateFields(t *testing.T) {
	f, s := format(t, Options{}), file(strings.Repeat(`{"a":1}`+"\n", 50000)+`{"broken":1,"id":`+"\n"+`{"id":null,"a":{"inner":1}}`)
	all, err := f.AllColumns(t.Context(), s, s.File, 0, s.File.Size)
	if err != nil || len(all) != 2 || all[1].Name != "id" {
		t.Errorf("got %v, %v", all, err)
	}
	r := tabular.Request{Store: s, File: s.File, Length: s.File.Size, Columns: idAndName, Present: make([]bool, 2), BadRow: func(int64, error) error { return nil }}
	if _, err := f.Read(t.Context(), r, func(*column.Batch) bool { return true }); err != nil || !slices.Equal(r.Present, []bool{true, false}) {
		t.Errorf("present: %v, %v", r.Present, err)
	}
}

func TestSparksFiles(t *testing.T) {
	text, ints := column.Of(column.String), column.ListOf(column.Of(column.Int))
	for name, columns := range map[string]column.Schema{
		"notes": textualtest.Schema("id", column.Int, "note", text, "ok", column.Bool, "ratio", column.Float, "price", column.DecimalOf(9, 2), "day", column.Date, "ts", column.Timestamp),
		"nested": textualtest.Schema("id", column.Int, "tags", column.ListOf(text), "codes", ints, "grid", column.ListOf(ints),
			"addr", column.StructOf(textualtest.Schema("city", text)), "points", column.ListOf(column.StructOf(textualtest.Schema("x", column.Float)))),
	} {
		want := textualtest.Read(t, format(t, Options{}), formattest.Samples(t, "tables/"+name+".jsonl")[0], columns, 0)
		got := textualtest.Read(t, format(t, Options{Document: true}), formattest.Samples(t, "tables/"+name+".spark.json")[0], columns, 333)
		if len(got.Rows) < 16 || got.Bad != nil || got.String() != want.String() {
			t.Errorf("%s gives\n%v, want\n%v", name, got, want)
		}
	}
}

func TestDuckDBAgrees(t *testing.T) {
	db, path := duckdbtest.Open(t), filepath.Join(t.TempDir(), "t.json")
	db.Query(`create table t as select i, pow(-1.7, i % 200 - 100) f, make_timestamptz(i * 987654321012) ts, chr((i % 300)::int) || '"😀' s,
		case when i % 5 > 0 then [{'a': nullif(j, 1), 'b': range(j)} for j in range(i % 4)] end l, map {'k' || i: date '2020-01-01' + i::int} m from range(5000) r(i)`)
	columns := textualtest.Schema("i", column.Int, "f", column.Float, "ts", column.Timestamp, "s", column.String,
		"l", column.ListOf(column.StructOf(textualtest.Schema("a", column.Int, "b", column.ListOf(column.Of(column.Int))))), "m", column.MapOf(column.Of(column.String), column.Of(column.Date)))
	for _, document := range []bool{false, true} {
		place := fmt.Sprintf("%s (format json, array %v)", duckdbtest.Quote(path), document)
		db.Query("copy t to " + place)
		theirs, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		f := format(t, Options{Document: document})
		if err := os.WriteFile(path, textualtest.Convert(t, f, file(string(theirs)), columns, f), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := db.Query("create or replace table back as from t limit 0; copy back from " + place + "; select count(*) from (from t intersect all from back)"); got[0][0] != "5000" {
			t.Errorf("%s of 5000 rows came back the same", got[0][0])
		}
	}
}

// FuzzDocument holds the walk of a document to encoding/json.
func FuzzDocument(f *testing.F) {
	f.Add(`{"a":[1,"x\"",{"b":null}],"rows":[{"id":1},{"name":"}"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.NewReplacer("NaN", "0", "Infinity", "0").Replace(text)
		text = `{"rows":[],"x":` + text + "}"
		got := textualtest.Read(t, format(t, Options{Records: "rows"}), file(text), idAndName, 0)
		values, err := json.NewDecoder(strings.NewReader(text)), error(nil)
		for err == nil {
			err = values.Decode(new(json.RawMessage))
		}
		if got.Err == nil && !errors.Is(err, io.EOF) || errors.Is(got.Err, jsonvalue.ErrSyntax) && json.Valid([]byte(text)) {
			t.Errorf("we give %v, and encoding/json %v", got.Err, err)
		}
	})
}
