package registry

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
)

const tombstone = "<null>"

// readValues returns what each value gives: its row, or why it is bad.
func readValues(t testing.TB, format string, names []string, values ...string) []string {
	kind, err := ByName(format)
	if err != nil {
		t.Fatal(err)
	}
	f, err := kind.New(Options{Options: csv.Options{Names: names}})
	if err != nil {
		t.Fatal(err)
	}
	vector, results := column.NewVector(column.Of(column.Bytes)), make([]string, len(values))
	for _, value := range values {
		if value == tombstone {
			vector.AppendNull()
		} else {
			vector.AppendBytes([]byte(value))
		}
	}
	request := tabular.Request{Positions: true, BadRow: func(i int64, reason error) error {
		results[i] += "bad: " + reason.Error()
		return nil
	}}
	for _, name := range names {
		request.Columns = append(request.Columns, column.Field{Name: name, Type: column.Of(column.String)})
	}
	err = f.(tabular.ValueFormat).ReadValues(t.Context(), request, slices.Values([]*column.Vector{vector}), func(b *column.Batch) bool {
		for row, i := range b.Columns[len(names)].Ints[:b.Len] {
			for _, v := range b.Columns[:len(names)] {
				if v.IsNull(row) {
					results[i] += "null;"
				} else {
					results[i] += fmt.Sprintf("%s;", v.Bytes(row))
				}
			}
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestEachValueIsOneRowWhateverItsNeighbours(t *testing.T) {
	for _, test := range []struct {
		format, names string
		cases         [][2]string
	}{
		{"text", "line", [][2]string{{"a\nb", "a\nb;"}, {"", ";"}, {tombstone, "null;"}, {"\xff", "\xff;"}}},
		{"csv", "a", [][2]string{{"x", "x;"}, {"", "null;"}, {tombstone, "null;"}, {"x,y", "bad: expected 1 fields and found 2"}}},
		{"tsv", "a b", [][2]string{{"1\t2,3", "1;2,3;"}, {tombstone, "null;null;"}}},
		{"csv", "a b", [][2]string{
			{"1,2", "1;2;"}, {"1,2\r\n", "1;2;"}, {"1,2\r", "1;2;"}, {`"x""y",""`, `x"y;;`}, {"\"x\ny\",z", "x\ny;z;"}, {`5" nail,z`, `5" nail;z;`},
			{",", "null;null;"}, {tombstone, "null;null;"}, {"", "bad: expected 2 fields and found 1"}, {" ", "bad: expected 2"},
			{"1,2,", "bad: expected 2 fields and found 3"}, {"1,2\n3,4", "bad: the value has more than one row"},
			{`1,"2`, "bad: a quote is never closed"}, {`"1"x,2`, "bad: text follows"}, {"\xff,2", `bad: a: "\xff" is not UTF-8`},
		}},
		{"jsonl", "a b", [][2]string{
			{`{"a":1,"b":"x\ty"}`, "1;x\ty;"}, {"{\n \"b\": 2\r\n}\n", "null;2;"}, {"{}", "null;null;"}, {tombstone, "null;null;"},
			{"null", "bad: the row is not a JSON object"}, {"[1]", "bad: "}, {"", "bad: "}, {`{"a":"1`, "bad: "}, {`{"a":1}{"a":2}`, "bad: "}, {"\x00\x00{}", "bad: "},
		}},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		for _, count := range []int{1, 1, 2, 2, 3, 5, 20, 50_000} {
			var values, want []string
			for range count {
				c := test.cases[random.IntN(len(test.cases))]
				values, want = append(values, c[0]), append(want, c[1])
			}
			for i, got := range readValues(t, test.format, strings.Fields(test.names), values...) {
				if got != want[i] && (!strings.HasPrefix(want[i], "bad: ") || !strings.HasPrefix(got, want[i])) {
					t.Fatalf("%s: value %d of %d, %q, gives %q, want %q", test.format, i, count, values[i], got, want[i])
				}
			}
		}
	}
}

func FuzzValuesReadTogetherAsApart(f *testing.F) {
	f.Add(`1,"2`, `3",4`)
	f.Add(`{"a":`, `1}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, format := range []string{"csv", "jsonl"} {
			read := func(values ...string) []string { return readValues(t, format, []string{"a", "b"}, values...) }
			if together, apart := read(first, second), append(read(first), read(second)...); !slices.Equal(together, apart) || slices.Contains(apart, "") {
				t.Errorf("%s: together %q, and apart %q", format, together, apart)
			}
		}
	})
}
