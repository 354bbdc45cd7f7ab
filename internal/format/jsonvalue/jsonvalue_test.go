package jsonvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

func texts(values ...string) *column.Vector {
	v := column.NewVector(stringType)
	for _, value := range values {
		v.AppendBytes([]byte(value))
	}
	return v
}

// show spells the rows as JSON, and each that failed as !.
func show(v *column.Vector, failures []spelling.Failure) string {
	rows, encoder := make([]string, v.Len), NewEncoder(nil)
	for i := range rows {
		rows[i] = string(encoder.Append(nil, v, i))
	}
	for _, f := range failures {
		rows[f.Row] = "!"
	}
	return strings.Join(rows, " ")
}

func TestDecode(t *testing.T) {
	anInt := column.Of(column.Int)
	point := column.StructOf(column.Schema{{Name: "x", Type: anInt}})
	for _, c := range []struct {
		as       *column.Type
		in, want string
	}{
		{anInt, `1|"2"|null|""|1.000|"1.000"|1e2|"x"|[1]`, `1 2 null null 1 1000 100 ! !`},
		{column.ListOf(column.Of(column.Float)), `[NaN,-Infinity,"Infinity"]|[Inf]`, `["NaN","-Infinity","Infinity"] !`},
		{column.DecimalOf(30, 2), `-1.5|"1,5"`, `-1.50 1.50`},
		{stringType, `7|"7"|["\n"]|"\ud83d\ude00\ud83d\/"|true`, `"7" "7" "[\"\\n\"]" "😀�/" "true"`},
		{&column.Type{Kind: column.JSON, Undeclared: true}, "\"\\u00e9\"|1.50|[1,\n2]", `"é" 1.50 [1,2]`},
		{point, `{"X":1,"x":2}|{"x":2,"X":1}|{"X":3}|{"y":{"x":1}}|[{"x":1}]|{"x":4,}|{}`, `{"x":2} {"x":2} {"x":3} {"x":null} ! ! {"x":null}`},
		{column.ListOf(point), `[ ]|[{"x":1} , null]|[{"x":"a"}]|null|[{}]|{}`, `[] [{"x":1},null] ! null [{"x":null}] !`},
		{column.MapOf(anInt, column.ListOf(anInt)), `{"1" : [2], "3":null}|{}|{"a":[]}`, `{"1":[2],"3":null} {} !`},
		{anInt, strings.Repeat("[", 1e5), "!"},
	} {
		d := NewDecoder(c.as, spelling.Options{Decimal: ','})
		for range 2 {
			if got := show(d.Decode(texts(strings.Split(c.in, "|")...), nil)); got != c.want {
				t.Errorf("%.80s as %s gives %s, want %s", c.in, c.as, got, c.want)
			}
		}
	}
}

func TestOnlyValuesThatAreNotUTF8Fail(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "é", "語", "😀", `\ud83d`, "\xc3", "\xa9", "\xed\xa0\x80"}
	d := NewDecoder(stringType, spelling.Options{})
	for range 5000 {
		rows, want, kinds := make([]string, 1+random.IntN(20)), []int(nil), 1+random.IntN(len(pieces))
		for i := range rows {
			for range random.IntN(5) {
				rows[i] += pieces[random.IntN(kinds)]
			}
			if rows[i] = `"` + rows[i] + `"`; !utf8.ValidString(rows[i]) {
				want = append(want, i)
			}
		}
		_, failures := d.Decode(texts(rows...), nil)
		if !slices.EqualFunc(failures, want, func(f spelling.Failure, row int) bool { return f.Row == row }) {
			t.Fatalf("%q gives %v", rows, failures)
		}
	}
}

func TestMoreKeysThanAreLearned(t *testing.T) {
	var rows []string
	for i := range 2 * mostInShape {
		rows = append(rows, fmt.Sprintf(`{"k%d":{"x":0},"x":%[1]d}`, i))
	}
	rows = append(rows, `{"new":{"a":{"x":0}}, "x":-1}`)
	v, failures := NewDecoder(column.StructOf(column.Schema{{Name: "x", Type: column.Of(column.Int)}}), spelling.Options{}).Decode(texts(rows...), nil)
	if got := v.Children[0].Ints; failures != nil || !slices.Equal(got[len(got)-2:], []int64{2*mostInShape - 1, -1}) {
		t.Errorf("got %v, %v", got[len(got)-2:], failures)
	}
}

func TestKeysInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var schema column.Schema
	for i := range 300 { // which start and end alike
		schema = append(schema, column.Field{Name: fmt.Sprintf("attribute_%d_of_a_kind"[10*(i%2):], i), Type: column.Of(column.Int)})
	}
	rows, want := make([]string, 500), make([]map[int]int64, 500)
	for row := range rows {
		var members []string
		want[row] = map[int]int64{}
		for _, field := range random.Perm(len(schema))[:random.IntN(20)] {
			want[row][field] = random.Int64N(100)
			members = append(members, fmt.Sprintf("%q:%d", schema[field].Name, want[row][field]))
		}
		rows[row] = "{" + strings.Join(members, ",") + "}"
	}
	v, _ := NewDecoder(column.StructOf(schema), spelling.Options{}).Decode(texts(rows...), nil)
	for row := range rows {
		for field, got := range v.Children {
			if n, has := want[row][field]; has == got.IsNull(row) || has && got.Ints[row] != n {
				t.Fatalf("%s: %s is wrong", rows[row], schema[field].Name)
			}
		}
	}
}

func TestNumbersAreThoseThatTheLibraryTakes(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(7, 8)), []string{"-", "0", "0", "7", "12", ".", ".", "e", "E+", ",", strings.Repeat("9", 27)}
	d := NewDecoder(stringType, spelling.Options{})
	for range 50_000 {
		text := "["
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		if _, failures := d.Decode(texts(text+"]"), nil); (len(failures) == 0) != json.Valid([]byte(text+"]")) {
			t.Fatalf("%s] gives %v", text, failures)
		}
	}
}

func TestExtract(t *testing.T) {
	src := texts(`{"a":[1,{"b c":"x\n"},[2]],"a.b":true}`, `{"a":null}`, `{`)
	for path, want := range map[string]string{
		`$.a[1]."b c"`: `"x\n" null !`, "/a/0": `"1" null !`, "$.a[#-1]": `"[2]" null !`, "a.b": `"true" null !`, "$.a[3]": "null null !", "$.a.b": "null null !",
	} {
		steps, err := ParsePath(path)
		if got := show(NewExtractor(steps).Text(src, nil)); err != nil || got != want {
			t.Errorf("%s gives %s, %v, want %s", path, got, err, want)
		}
	}
	if _, err := ParsePath("$.a[*]"); err == nil {
		t.Error("a wildcard is accepted")
	}
}

func TestStringsAreEscapedAnywhere(t *testing.T) {
	for length := range 25 {
		for place := range length + 1 {
			for _, special := range []string{`"`, `\`, "\n", "\x01", "é"} {
				text := strings.Repeat("a", place) + special + strings.Repeat("b", length-place)
				if want, _ := json.Marshal(text); string(AppendString(nil, []byte(text))) != string(want) {
					t.Fatalf("%q gives %s", text, AppendString(nil, []byte(text)))
				}
			}
		}
	}
}

// Only some columns of a batch have escapes, and those fall anywhere in a word and in a mask.
func TestEscapesAreReadAsTheLibraryReadsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"a", "é", strings.Repeat("b", 53), `\"`, `\\`, `\n`, `\\u`, `\/`, `\u00e9`, `\u8A9E`, `\u0022`, `\u005c`, `\u000a`, `\u0001`, `\u0041`, `\ud83d`, `\ude00`}
	schema := column.Schema{{Name: "text", Type: stringType}, {Name: "any", Type: &column.Type{Kind: column.JSON, Undeclared: true}}, {Name: "list", Type: column.ListOf(stringType)}}
	d := NewDecoder(column.StructOf(schema), spelling.Options{})
	for range 3000 {
		var rows, want []string
		kinds := [3]int{1 + random.IntN(len(pieces)), 1 + random.IntN(len(pieces)), 1 + random.IntN(len(pieces))}
		for range 1 + random.IntN(4) {
			var given, meant [3]any
			for c := range given {
				literal, text := `"`, ""
				for range random.IntN(30) {
					literal += pieces[random.IntN(kinds[c])]
				}
				if err := json.Unmarshal([]byte(literal+`"`), &text); err != nil {
					t.Fatal(err)
				}
				spelled, _ := json.Marshal(text)
				given[c], meant[c] = literal+`"`, spelled
			}
			const row = `{"text":%s,"any":%s,"list":[%s]}`
			rows, want = append(rows, fmt.Sprintf(row, given[:]...)), append(want, fmt.Sprintf(row, meant[:]...))
		}
		if got := show(d.Decode(texts(rows...), nil)); got != strings.Join(want, " ") {
			t.Fatalf("%s\ngives %s\n want %s", rows, got, want)
		}
	}
}

// FuzzDecode holds a decoder to encoding/json, after another row has set its predictions.
func FuzzDecode(f *testing.F) {
	long := strings.Repeat("1234567890", 6)
	f.Add(`{"a":"x","b":[1,-2.5e+3]}`, `{"a":"\u00e9\n","b":{"a":null}}`)
	f.Add(`{"`+long+`": `+long+`.`+long+`}`, `{"a": "`+long+`", "c":10.25,"d":false}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		rows := []string{first, second, second}
		v, failures := NewDecoder(column.StructOf(column.Schema{{Name: "a", Type: stringType}}), spelling.Options{}).Decode(texts(rows...), nil)
		for i, row := range rows {
			invalid := slices.ContainsFunc(failures, func(f spelling.Failure) bool {
				return f.Row == i && (errors.Is(f.Err, ErrSyntax) || errors.Is(f.Err, ErrDepth))
			})
			if invalid == json.Valid([]byte(row)) && strings.Count(row, "[")+strings.Count(row, "{") <= MaxDepth &&
				!strings.Contains(row, "NaN") && !strings.Contains(row, "Infinity") {
				t.Fatalf("%q: invalid is %v", row, invalid)
			}
			var object map[string]any
			if !utf8.ValidString(row) || json.Unmarshal([]byte(row), &object) != nil {
				continue
			}
			if want, isText := object["a"].(string); isText && string(v.Children[0].Bytes(i)) != want {
				t.Fatalf("%q: a is %q", row, v.Children[0].Bytes(i))
			}
		}
		var back string
		if spelled := AppendString(nil, []byte(first)); json.Unmarshal(spelled, &back) != nil || back != string([]rune(first)) || !utf8.Valid(spelled) {
			t.Fatalf("%q is written %s", first, spelled)
		}
	})
}
