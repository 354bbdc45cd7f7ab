package csv

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/internal/format/formattest"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual/textualtest"
	"github.com/rddbatch/rddbatch/internal/retry"
)

var idAndName = textualtest.Schema("id", column.Int, "name", column.String)

func format(t testing.TB, o Options) *Format {
	f, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func file(text string) *formattest.Store { return formattest.NewStore("in.csv", []byte(text)) }

// readChecked reads as a job does: again at exact boundaries if a guess was wrong.
func readChecked(t testing.TB, f *Format, s *formattest.Store, columns column.Schema, size int64) textualtest.Result {
	result := textualtest.Read(t, f, s, columns, size)
	if result.WrongGuesses == 0 {
		return result
	}
	var offsets []int64
	for offset := int64(0); offset < s.File.Size; offset += size {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, s.File.Size)
	starts, err := f.Boundaries(t.Context(), s, s.File, offsets, 1)
	if fromGuesses, itsErr := f.Boundaries(t.Context(), s, s.File, offsets, 3); !slices.Equal(fromGuesses, starts) || fmt.Sprint(itsErr) != fmt.Sprint(err) {
		t.Errorf("rows start at %v (%v) by one core, and at %v (%v) by three", starts, err, fromGuesses, itsErr)
	}
	if err != nil {
		return textualtest.Result{Err: err}
	}
	return textualtest.ReadRanges(t, f, s, columns, starts, true)
}

func checkEverySplit(t *testing.T, o Options, text string, columns column.Schema, want string) {
	t.Helper()
	for size := range int64(len(text) + 1) {
		if got := readChecked(t, format(t, o), file(text), columns, size).String(); got != want {
			t.Errorf("%q in ranges of %d gives\n%s, want\n%s", text, size, got, want)
			return
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for text, o := range map[string]Options{
		"id,name\n1,é\n2,b\n":                                {},
		"\ufeffname,x,id\r\né,,1\r\nb,,2":                    {},
		"id,name\r1,é\r2,b\r":                                {},
		" ID ; Name \n 1 ;é\n2;b\n":                          {},
		"id\tname\n1\té\n2\tb\n":                             {},
		"sep=|\r\nid|name\r\n1|é\r\n2|b\r\n":                 {},
		"id;name;x\n1;é;1,5\n2;b;2,5\n":                      {},
		"\n\nid,name\n\n1,é\n,\n  \n2,b\n\n\x1a":             {},
		"kg,net;id;name\n1,5;1;é\n2,5;2;b\n":                 {},
		"x,y,z;id;name\n1,2,3;1;é\n4,5,6;2;b\n":              {Names: []string{"id"}},
		"id,id,note\nid,name,id\n1,é,0\n2,b,0\n":             {Names: []string{"id", "name"}},
		"Sales report\nid,name\n1,é\n2,b\n":                  {},
		"Sales,,\nMade:,today,\n,,\nid,name,x\n1,é,\n2,b,\n": {},
		"# a, b, c\nid,name\n1,é\n2,b\n":                     {},
		"Made,today\nid,name\n1,é\n2,b\n":                    {Names: []string{"id"}},
		"id,name,\n1,é,\n2,b\n":                              {},
		"id,name\n1,é,\n2,b,\n":                              {},
		"id, name\n1, é\n2, \"b\"\n":                         {},
		"\"id\",\"name\"\r\n\"1\",\"é\"\r\n\"2\",\"b\"":      {},
		"1;é\n2;b\n":                          {NoHeader: true, Names: []string{"id", "name"}},
		"id:name\n1:'é'\n2:b\n":               {Delimiter: ":", Quote: "'"},
		"id,name\n1,\xe9\n2,b\n":              {Encoding: "Latin-1"},
		"id,name,x\n1,é,\xe9\n2,b,5\" pipe\n": {},
		"\xff\xfei\x00d\x00,\x00n\x00a\x00m\x00e\x00\n\x001\x00,\x00\xe9\x00\n\x002\x00,\x00b\x00": {},
	} {
		checkEverySplit(t, o, text, idAndName, `1,"é" | 2,"b"`)
	}
}

func TestFields(t *testing.T) {
	checkEverySplit(t, Options{NullValues: []string{"NA"}}, "id,name\n1,\n,\"\"\nNA,NA\n4,\"a\"\"\r\n5,b\"\n6,5\" x\n", idAndName,
		`1,null | null,"" | null,null | 4,"a\"\r\n5,b" | 6,"5\" x"`)
	checkEverySplit(t, Options{}, "name\na\n\n\"\"\r\n\r\nb", idAndName[1:], `"a" | null | "" | null | "b"`)
	checkEverySplit(t, Options{}, "name\na|b\nc|d\n", idAndName[1:], `"a|b" | "c|d"`)
	checkEverySplit(t, Options{NoQuote: true}, "id,name\n1,\"a\n2,b\"\n", idAndName, `1,"\"a" | 2,"b\""`)
	checkEverySplit(t, Options{}, "id,name\n1,\"a\\\"b\"\n2,\"\\\\\"\n", idAndName, `1,"a\"b" | 2,"\\"`)
	checkEverySplit(t, Options{}, "id,name\n1,\"C:\\\"\n", idAndName, `1,"C:\\"`)
	checkEverySplit(t, Options{}, "a,A,\n\"[1,\"\"2\"\"]\",x,y\n", textualtest.Schema("a", column.ListOf(column.Of(column.Int)), "a", column.String, "a_1", column.String, "column2", column.String),
		`[1,2],"[1,\"2\"]","x","y"`)
	checkEverySplit(t, Options{}, "", idAndName, "")
	checkEverySplit(t, Options{}, "id,name", idAndName, "")
}

func TestBadRows(t *testing.T) {
	checkEverySplit(t, Options{}, "id,name\r\n1,a\r\nx,\"b\r\nc\"\r\n3\r\n4,d,e\r\n5,\xff\r\n6,\"f\r\n7,\"g\"\r\n", idAndName, `1,"a" | 7,"g" | `+
		"3: id: cannot read \"x\" as int: x,\"b\r\nc\" | 5: expected 2 fields and found 1: 3 | 6: expected 2 fields and found 3: 4,d,e | "+
		"7: name: \"\\xff\" is not UTF-8: set encoding, such as windows-1252: 5,\xff | 8: "+errAfterQuote.Error()+`: 6,"f`)
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"id,name\n1,a\n\nx,b\n":                            `in.csv, line 4: id: cannot read "x"`,
		"id,name\n\\N,a\n":                                 "add it to null_values",
		"id,title\n1,a\n":                                  `no column "name": the header has "id", "title"`,
		"id,name\n1,a\n2,\"cut":                            "line 3: a quote is never closed",
		"i\x00d\x00\n\x00":                                 "set encoding",
		strings.Repeat("a,", 30000):                        "the limit is 20000",
		"id,name\n1,a\n2,b\n" + strings.Repeat(",", 1<<20): "line 4: the row has far more fields",
		"id,name\n1,a\n2,b\n3,\"" + strings.Repeat("a", maxRow+100): "line 4: the row is longer than the limit",
	} {
		s := file(text)
		_, err := format(t, Options{}).Read(t.Context(), tabular.Request{Store: s, File: s.File, Length: s.File.Size, Columns: idAndName}, func(*column.Batch) bool { return true })
		if err == nil || !strings.Contains(err.Error(), want) || !retry.IsPermanent(err) {
			t.Errorf("%.30q gives %v, want a permanent %q", text, err, want)
		}
	}
	for _, o := range []Options{{Delimiter: "||"}, {Delimiter: `"`}, {Encoding: "klingon"}} {
		if _, err := New(o); err == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

// randomTable returns a file with the given escape, and its rows.
func randomTable(rows int, escape string) (text string, want []string) {
	random, pieces := rand.New(rand.NewPCG(5, 6)), []string{"word", " ", ",", `"`, `\`, "\n", "\r\n", "東", "\n7,row\n"}
	var out strings.Builder
	out.WriteString("id,name\n")
	for id := range rows {
		name := ""
		for range random.IntN(8) {
			name += pieces[random.IntN(len(pieces))]
		}
		if id == rows/2 {
			name = strings.Repeat("long\n", 60000)
		}
		fmt.Fprintf(&out, "%d,\"%s\"%s", id, strings.NewReplacer(`"`, escape+`"`, escape, escape+escape).Replace(name), pieces[5+random.IntN(2)])
		want = append(want, fmt.Sprintf("%d,%q", id, name))
	}
	return out.String(), want
}

func TestLargeFilesNeedNoSecondGuess(t *testing.T) {
	for _, escape := range []string{`"`, `\`} {
		text, want := randomTable(20000, escape)
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
			t.Fatal("cannot compress", err)
		}
		for _, s := range []*formattest.Store{file(text), formattest.NewStore("in.csv.gz", packed.Bytes())} {
			for _, size := range []int64{0, 30011, 200003} {
				if got := textualtest.Read(t, format(t, Options{}), s, idAndName, size); got.WrongGuesses > 0 || !slices.Equal(got.Rows, want) || got.Bad != nil {
					t.Errorf("%s, escape %s, ranges of %d: %d rows, %d bad, %d wrong guesses, %v", s.File.Path, escape, size, len(got.Rows), len(got.Bad), got.WrongGuesses, got.Err)
				}
			}
		}
	}
}

func TestSparksFile(t *testing.T) {
	columns := textualtest.Schema("id", column.Int, "note", column.String, "ok", column.Bool, "ratio", column.Float, "price", column.DecimalOf(9, 2), "day", column.Date, "ts", column.Timestamp)
	lines, _ := jsonl.New(jsonl.Options{})
	want := textualtest.Read(t, lines, formattest.Samples(t, "tables/notes.jsonl")[0], columns, 0)
	if len(want.Rows) != 16 {
		t.Fatal(want)
	}
	checkEverySplit(t, Options{}, string(formattest.Samples(t, "tables/notes.spark.csv")[0].Data), columns, want.String())
}

func TestDuckDBAgrees(t *testing.T) {
	db, path := duckdbtest.Open(t), filepath.Join(t.TempDir(), "t.csv")
	db.Query(`create table t as select i, (hash(i) >> 1)::bigint >> (i % 63) n, pow(-1.7, i % 200 - 100) f, ((hash(i) % 2000001)::hugeint - 1000000)::decimal(30,0) * 0.001 d,
		case when i % 7 > 0 then i % 2 = 0 end b, date '1600-01-01' + (i * 97)::int "day", make_timestamptz(i * 987654321012 - 1e15::bigint) ts,
		['', null, 'a,b', '"', e'x\r\ny', ' 東 ', '\'][i % 7 + 1] s from range(3000) r(i); copy t to ` + duckdbtest.Quote(path))
	theirs, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	columns := textualtest.Schema("i", column.Int, "n", column.Int, "f", column.Float, "d", column.DecimalOf(33, 3), "b", column.Bool, "day", column.Date, "ts", column.Timestamp, "s", column.String)
	f := format(t, Options{})
	if err := os.WriteFile(path, textualtest.Convert(t, f, file(string(theirs)), columns, f), 0o600); err != nil {
		t.Fatal(err)
	}
	got := db.Query(`create table back as from t limit 0; copy back from ` + duckdbtest.Quote(path) + ` (header, allow_quoted_nulls false); select count(*) from (from t intersect all from back)`)
	if got[0][0] != "3000" {
		t.Errorf("%s of 3000 rows came back the same", got[0][0])
	}
}

func TestWriterQuotesOnlyWhenNeeded(t *testing.T) {
	const text = "id,name\n1,plain text of some length\n2,\"\"\n3,\n4,\"12345678,\"\n5,\"1234567\"\"\"\n6,\"a\nb\"\n7,tab\tand \\\n"
	if f := format(t, Options{}); string(textualtest.Convert(t, f, file(text), idAndName, f)) != text {
		t.Errorf("got %q", textualtest.Convert(t, f, file(text), idAndName, f))
	}
}

func TestWriterFindsADelimiterAnywhere(t *testing.T) {
	f := format(t, Options{})
	for length := range 40 {
		for place := range length + 1 {
			text := fmt.Sprintf("id,name\n1,\"%s,%s\"\n", strings.Repeat("a", place), strings.Repeat("b", length-place))
			if got := textualtest.Convert(t, f, file(text), idAndName, f); string(got) != text {
				t.Fatalf("%q gives %q", text, got)
			}
		}
	}
}

// FuzzRead holds the masks to the byte-by-byte walk, and ranges to the whole.
func FuzzRead(f *testing.F) {
	f.Add("a,b\n1,\"x\"\"\r\ny\"\r\n2,z\n", uint8(5), false)
	f.Add("a;b\n\"\\\"\";"+strings.Repeat("x", 50)+"\n\"3\";\"\\\\\"\n", uint8(9), true)
	f.Fuzz(checkText)
}

func TestRandomPunctuation(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{`"a,b",`, "\"\n\",", `"x""y"` + "\r\n", "word,", "word\n", `"",`, ",", "\n", "\r", `"\"",`, `"\\",`, `\`, `"`, " ", ";"}
	for range 1500 {
		text, kinds := "a,b\n", 1+random.IntN(len(pieces))
		for range random.IntN(40) {
			text += pieces[random.IntN(kinds)]
		}
		checkText(t, text, uint8(10+random.IntN(60)), random.IntN(2) == 0)
	}
}

// Blocks that take one pass must give the rows that the others do, which a quote brings about.
func TestNearlyPlainBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	oddities := []string{"", "\n", ",\n", ",\r\n", "7\n8\n", "7,a,8,b\n", "7,a\r8\n", "7,a\r\n", "7,a\n", "7,\xff\n", "7,\"a\"\n", "7,\r\n"}
	for round := range 4 * len(oddities) {
		ending := []string{"\n", "\r\n"}[round/len(oddities)%2]
		rows := make([]string, 3000)
		for i := range rows {
			rows[i] = fmt.Sprint(i, ",", strings.Repeat("x", random.IntN(70)), ending)
		}
		rows[1000+random.IntN(100)] = oddities[round%len(oddities)]
		read := func(first string) textualtest.Result {
			return textualtest.Read(t, format(t, Options{}), file("id,name"+ending+first+ending+strings.Join(rows, "")), idAndName, 0)
		}
		if plain, quoted := read(`001,a`), read(`"1",a`); plain.String() != quoted.String() || !slices.Equal(plain.Positions, quoted.Positions) {
			t.Errorf("with %q, one pass gives %d rows and %v, and masks %d and %v", oddities[round%len(oddities)], len(plain.Rows), plain.Bad, len(quoted.Rows), quoted.Bad)
		}
	}
}

func checkText(t *testing.T, text string, size uint8, backslash bool) {
	d := dialect{',', '"', '"', true}
	if backslash {
		d.escape = '\\'
	}
	fast, slow := newIndex(d, 2), newIndex(d, 2)
	slow.marks = append(slow.marks, ^uint32(0))
	if fast.build([]byte(text), true) != slow.walk([]byte(text), 0, true) || !slices.Equal(fast.marks, slow.marks) || !slices.Equal(fast.ends, slow.ends) || len(fast.faults) != len(slow.faults) {
		t.Fatalf("%q: masks give %v, and walking %v", text, fast.marks, slow.marks)
	}
	if plain := newIndex(d, 2); strings.HasSuffix(text, "\n") && plain.buildPlain([]byte(text)) && (!slices.Equal(plain.marks, slow.marks) || !slices.Equal(plain.ends, slow.ends)) {
		t.Fatalf("%q: one pass gives %v, and walking %v", text, plain.marks, slow.marks)
	}
	s, csv := file(text), format(t, Options{})
	columns, _ := csv.Columns(t.Context(), s, s.File)
	whole, split := textualtest.Read(t, csv, s, columns, 0), readChecked(t, csv, s, columns, int64(size))
	if (whole.Err == nil) != (split.Err == nil) || whole.Err == nil && (whole.String() != split.String() || !slices.Equal(whole.Positions, split.Positions)) {
		t.Fatalf("%q\nwhole: %v\nsplit: %v", text, whole, split)
	}
}

func TestARowThatSpansManyRangesIsNotReadForEach(t *testing.T) {
	const size = 4 << 20
	s := file("id,name\n1," + strings.Repeat("x", size) + "\n2,b\n")
	var offsets []int64
	for offset := int64(0); offset < size; offset += size / 32 {
		offsets = append(offsets, offset)
	}
	starts, err := format(t, Options{}).Boundaries(t.Context(), s, s.File, offsets, 2)
	if err != nil || starts[1] != s.File.Size-4 || starts[31] != starts[1] || s.Requested > 8*size {
		t.Errorf("%v, %v, after asking for %d MB", starts, err, s.Requested>>20)
	}
}
