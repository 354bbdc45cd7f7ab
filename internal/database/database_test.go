package database

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

func TestNoPartOfAPasswordIsShown(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://u:hunter2@h:1/db?sslmode=require": "postgres://u@h:1/db",
		"postgresql://u@h/db?password=hunter2":        "postgresql://u@h/db",
		"mysql://u:hun%2Fter2@[::1]:3/db":             "mysql://u@[::1]:3/db",
		"postgres://u:hun@ter2@h/db":                  "postgres://u@h/db",
		"postgres://u:1/hunter2@h/db":                 "",
		"postgres://u:1?hunter2@h/db":                 "",
		"postgres://u:1#hunter2@h/db":                 "",
		"postgres://u:%hunter2@h/db":                  "",
		"postgres:u:hunter2@h/db":                     "",
		"host=h password=hunter2":                     "",
	} {
		a, err := parseAddress(url)
		if a.shown != want || (err == nil) != (want != "") || strings.Contains(fmt.Sprint(err, a.given.URL), "ter2") {
			t.Errorf("%s: got %+v, %v", url, a, err)
		}
	}
}

func TestAWorkerConnectsAsTheDriversVariablesSay(t *testing.T) {
	for url, want := range map[string]string{"postgres:///db": "far:6432", "postgres://near:1/db": "near:1", "postgres://near:1,other:2/db": "near:1"} {
		variables := map[string]string{"PGHOST": "far", "PGPORT": "6432", "PGOPTIONS": "-c search_path=sales"}
		for name, value := range variables {
			t.Setenv(name, value)
		}
		l, err := postgres{}.complete(login{URL: url})
		if err != nil {
			t.Fatal(err)
		}
		for name := range variables {
			t.Setenv(name, "")
		}
		c, err := pgconn.ParseConfig(l.URL)
		if err != nil || fmt.Sprint(c.Host, ":", c.Port) != want || c.RuntimeParams["options"] != variables["PGOPTIONS"] || strings.Contains(l.URL, "host=") == strings.Contains(url, ",") {
			t.Errorf("%s became %s: %v", url, l.URL, err)
		}
	}
}

func TestNamesAreCutAtDotsOutsideQuotes(t *testing.T) {
	for name, want := range map[string][]string{
		"a": {"a"}, "a.b c": {"a", "b c"}, `"a.b"."c""d"`: {"a.b", `c"d`}, "`a.b`": {"a.b"}, `a"; --`: {`a"; --`},
		"a.": nil, ".a": nil, "a\x00": nil,
	} {
		if got, err := splitName(name); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
}

// marked gives every parameter the value @@, and makes a date of ${day}.
type marked struct{}

func (marked) Value(inside string) (any, error) {
	if inside == "day" {
		return Date("@@"), nil
	}
	return "@@", nil
}

func (marked) Text(template string) (string, error) {
	return strings.ReplaceAll(template, "${x}", "@@"), nil
}

func TestParametersBecomeArguments(t *testing.T) {
	for _, test := range []struct {
		url, query, want string
		args             []driver.Value
	}{
		{"postgres://h", "a ${x} ${day} 'it''s ${x}' 'b'", "a $1 $2::date $3 'b'", []driver.Value{"@@", "@@", "it's @@"}},
		{"postgres://h", `E'\'' '\' $$'$$ "'" ${x} -- ' ${x}`, `E'\'' '\' $$'$$ "'" $1 -- ' ${x}`, []driver.Value{"@@"}},
		{"mysql://h", "'\\'' `'` 1--${x} # ${x}\n${day}", "'\\'' `'` 1--? # ${x}\ncast(? as date)", []driver.Value{"@@", "@@"}},
		{"sqlite:f", "['] /* ' */ ${x}", "['] /* ' */ ?", []driver.Value{"@@"}},
		{url: "postgres://h", query: `"${x}"`},
		{url: "mysql://h", query: `'\n${x}'`},
		{url: "sqlite:f", query: "${x"},
	} {
		r, err := New(Input{URL: test.url, Query: test.query})
		if err != nil {
			t.Fatal(err)
		}
		err = r.Bind(marked{})
		if (err != nil) != (test.want == "") || err == nil && (r.Query != test.want || !reflect.DeepEqual(r.args, test.args)) {
			t.Errorf("%s: got %s with %q, %v", test.query, r.Query, r.args, err)
		}
	}
}

func FuzzNoValueIsPasted(f *testing.F) {
	f.Add("select '${x}', ${x} -- ${x}")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = splitName(text)
		_, _ = parseAddress(text)
		for _, url := range []string{"postgres://h", "mysql://h", "sqlite:f"} {
			if r, err := New(Input{URL: url, Query: text}); err == nil && r.Bind(marked{}) == nil && strings.Count(r.Query, "@") > strings.Count(text, "@") {
				t.Errorf("%s became %s", text, r.Query)
			}
		}
	})
}

// numeric spells n over ten to the power of scale as PostgreSQL sends it.
func numeric(n *big.Int, scale int) []byte {
	padding := -scale & 3
	text := new(big.Int).Abs(n).String() + strings.Repeat("0", padding)
	text = strings.Repeat("0", -len(text)&3) + text
	weight, digits := (len(text)-scale-padding)/4-1, []int{}
	for ; text != ""; text = text[4:] {
		digits = append(digits, int(text[0]-'0')*1000+int(text[1]-'0')*100+int(text[2]-'0')*10+int(text[3]-'0'))
	}
	for len(digits) > 0 && digits[len(digits)-1] == 0 {
		digits = digits[:len(digits)-1]
	}
	var data []byte
	for _, word := range append([]int{len(digits), weight, max(-n.Sign(), 0) * 0x4000, scale}, digits...) {
		data = binary.BigEndian.AppendUint16(data, uint16(word))
	}
	return data
}

func TestNumericsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		precision := 1 + random.IntN(column.MaxDigits)
		scale, digits := random.IntN(precision+1), []byte{"+-"[random.IntN(2)]}
		for range 1 + random.IntN(precision+1) {
			digits = append(digits, "0000123456789999"[random.IntN(16)])
		}
		n, _ := new(big.Int).SetString(string(digits), 10)
		v := column.NewVector(column.DecimalOf(precision, scale))
		err := decodeNumeric(v, numeric(n, scale))
		if fits := len(new(big.Int).Abs(n).String()) <= precision; fits != (err == nil) {
			t.Fatalf("%v as %v: %v", n, v.Type, err)
		} else if !fits {
			continue
		}
		printed := string(spelling.NewPrinter(nil).Append(nil, v, 0))
		if got, _ := new(big.Int).SetString(strings.Replace(printed, ".", "", 1), 10); got.Cmp(n) != 0 {
			t.Fatalf("%v as %v gave %s", n, v.Type, printed)
		}
	}
}

func FuzzDecodersAppendOneValueOrNone(f *testing.F) {
	f.Add(numeric(big.NewInt(-12345), 2))
	f.Add([]byte("\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x17\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x07"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, oid := range []uint32{oidInt4, oidFloat8, oidNumeric, oidDate, oidTime, oidTimestamp, oidUUID, oidJSONB} {
			scalar := postgresType(oid, 30<<16+2+4)
			for v, decode := range map[*column.Vector]decoder{column.NewVector(scalar): decoderOf(oid, 0), column.NewVector(column.ListOf(scalar)): decoderOf(0, oid)} {
				if err := decode(v, data); (err == nil) != (v.Len == 1) {
					t.Errorf("%v: %d values, and %v", v.Type, v.Len, err)
				}
			}
		}
	})
}

func TestDecodingAllocatesNothing(t *testing.T) {
	for oid, data := range map[uint32][]byte{
		oidInt8: make([]byte, 8), oidTimestamp: make([]byte, 8), oidUUID: make([]byte, 16), oidText: []byte("text"), oidNumeric: numeric(big.NewInt(12345), 2),
	} {
		v, decode := column.NewVector(postgresType(oid, 30<<16+2+4)), decoderOf(oid, 0)
		if n := testing.AllocsPerRun(10, func() { v.Reset(); _ = decode(v, data) }); n > 0 || v.Len != 1 {
			t.Errorf("%v: %v allocations for %d values", v.Type, n, v.Len)
		}
	}
}
