package integration

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/database"
)

// A typeCase is a value in a database, and how DuckDB sees it in our Parquet.
type typeCase struct{ native, literal, want string }

var commonTypes = []typeCase{
	{"smallint", "-32768", "SMALLINT -32768"},
	{"int", "-2147483648", "INTEGER -2147483648"},
	{"bigint", "9223372036854775807", "BIGINT 9223372036854775807"},
	{"double precision", "0.30000000000000004", "DOUBLE 0.30000000000000004"},
	{"float(24)", "1.2345678", "FLOAT 1.2345678"},
	{"decimal(12,2)", "-0.05", "DECIMAL(12,2) -0.05"},
	{"decimal(9,3)", "1.234", "DECIMAL(9,3) 1.234"},
	{"decimal(18,0)", "100000000000000000", "DECIMAL(18,0) 100000000000000000"},
	{"decimal(38,9)", "-99999999999999999999999999999.999999999", "DECIMAL(38,9) -99999999999999999999999999999.999999999"},
	{"decimal(50,1)", "1234567890123456789012345678901234567890123.5", "VARCHAR 1234567890123456789012345678901234567890123.5"},
	{"date", "'1066-10-14'", "DATE 1066-10-14"},
	{"varchar(20)", "'größe 😀'", "VARCHAR größe 😀"},
	{"text", "''", "VARCHAR "},
}

var typeCases = map[string][]typeCase{
	"postgres": {
		{"bool", "true", "BOOLEAN true"},
		{"numeric", "0.1000000000000000000000000000000000000000001", "VARCHAR 0.1000000000000000000000000000000000000000001"},
		{"timestamptz", "'1969-12-31 23:59:59.999999+01'", "TIMESTAMP WITH TIME ZONE 1969-12-31 22:59:59.999999+00"},
		{"timestamp", "'2026-03-29 02:30:00.000001'", "TIMESTAMP 2026-03-29 02:30:00.000001"},
		{"time", "'23:59:59.999999'", "TIME 23:59:59.999999"},
		{"bytea", `'\x00ff5c7830'`, `BLOB \x00\xFF\x5Cx0`},
		{"json", `'{"b": 1.10,  "a": [null]}'`, `JSON {"b": 1.10,  "a": [null]}`},
		{"jsonb", `'{"n":12345678901234567890.0}'`, `JSON {"n": 12345678901234567890.0}`},
		{"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "UUID a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"mood", "'calm'", "VARCHAR calm"},
		{"cents", "1.5", "DECIMAL(7,2) 1.50"},
		{"mood[]", "'{calm,null}'", "VARCHAR[] [calm, NULL]"},
		{"numeric(5,1)[]", "'{1.5,-2}'", "DECIMAL(5,1)[] [1.5, -2.0]"},
		{"int[]", "'{}'", "INTEGER[] []"},
	},
	"mysql": {
		{"tinyint(1)", "5", "TINYINT 5"},
		{"bigint unsigned", "18446744073709551615", "UBIGINT 18446744073709551615"},
		{"int unsigned", "4294967295", "BIGINT 4294967295"},
		{"decimal(5,2) unsigned", "999.99", "DECIMAL(5,2) 999.99"},
		{"bit(12)", "b'100000000001'", "UBIGINT 2049"},
		{"timestamp(6) null", "'2026-03-01 05:30:00.000001'", "TIMESTAMP WITH TIME ZONE 2026-03-01 00:00:00.000001+00"},
		{"datetime(6)", "'2026-03-29 02:30:00.000001'", "TIMESTAMP 2026-03-29 02:30:00.000001"},
		{"time(1)", "'-838:59:58.5'", "VARCHAR -838:59:58.5"},
		{"blob", "x'00ff5c7830'", `BLOB \x00\xFF\x5Cx0`},
		{"json", `'{"b": 1.10,  "a": [null]}'`, `VARCHAR {"b": 1.10,  "a": [null]}`},
		{"enum('calm')", "'calm'", "VARCHAR calm"},
		{"char(3) charset latin1", "'é'", "VARCHAR é"},
	},
}

func TestDatabaseValuesArriveExactly(t *testing.T) {
	duck := duckdbtest.Open(t)
	duck.Query("set timezone = 'UTC'")
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		cases, columns, literals := slices.Concat(typeCases[db.Scheme], commonTypes), "id int", "1"
		for i, c := range cases {
			columns, literals = fmt.Sprintf("%s, c%d %s", columns, i, c.native), literals+", "+c.literal
		}
		if isPostgres(db) {
			db.Run(t, "create type mood as enum ('calm'); create domain cents as numeric(7,2)")
		}
		db.Run(t, fmt.Sprintf("create table orders (%s); insert into orders values (%s); insert into orders (id) values (2)", columns, literals))
		root := t.TempDir()
		rddbatch(t, nil, "run", "../examples/jobs/table.yaml", "-p", "url="+db.URL(), "-p", "root="+root, "-p", "day=2026-03-01")
		for i, c := range cases {
			got := duck.Query(fmt.Sprintf(`select any_value(typeof(c%d) || ' ' || c%[1]d::text) filter (id = 1), count(*) - count(c%[1]d)
				from '%s/orders/dt=2026-03-01/*.parquet'`, i, root))[0]
			if got[0] != c.want || got[1] != "1" {
				t.Errorf("%s %s: got %q and %s nulls, want %q and 1", c.native, c.literal, got[0], got[1], c.want)
			}
		}
	})
}

func TestDatabaseRowsFillStructs(t *testing.T) {
	type payment struct {
		UserID uint16
		Exact  string `rdd:"amount"`
		Rough  float64
		Paid   *time.Time
		Meta   json.RawMessage
	}
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		db.Run(t, `create table payments (user_id int, amount decimal(20,2), paid date, meta json, unused point);
			insert into payments (user_id, amount, paid, meta) values (1, 100000000000000000.25, '2026-03-01', '[1]'), (2, 0.5, null, null), (-3, 0, null, null)`)
		s, day := newDatabaseSession(t, rdd.Config{}), time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		in := database.Input{URL: db.URL(), PasswordEnv: passwordVariable, Query: "select p.*, amount as rough from payments p where user_id > ?;", Args: []any{0}}
		if isPostgres(db) {
			in.Query = strings.Replace(in.Query, "?", "$1", 1)
		}
		got, err := rdd.Collect(t.Context(), database.Read[payment](s, in))
		want := []payment{{1, "100000000000000000.25", 1e17, &day, json.RawMessage("[1]")}, {2, "0.50", 0.5, nil, nil}}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
		in.Args = []any{-5}
		if _, err := rdd.Collect(t.Context(), database.Read[payment](s, in)); !strings.Contains(fmt.Sprint(err), "row 3: field UserID") {
			t.Errorf("got %v for a value that does not fit", err)
		}
	})
}

func TestDatabaseParametersAreBoundAndNamesQuoted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		quoted := strings.NewReplacer("<", "`", ">", "`", "~", "``\"")
		if isPostgres(db) {
			quoted = strings.NewReplacer("<", `"`, ">", `"`, "~", "`\"\"")
		}
		db.Run(t, quoted.Replace(`create table <My ~; Table> (<select> int, <a ~ b> text, day date);
			insert into <My ~; Table> values (1, 'it''s $1 ? -- x', '2026-03-01'), (2, 'it''s $1 ? -- x', '2026-03-02'), (3, 'other', '2026-03-01')`))
		got := rddbatch(t, nil, "run", databaseJob(t, db.URL(), fmt.Sprintf("table: %q, split_by: %q", "My `\"; Table", "a `\" b"), "steps: [drop: day, sort: select, limit: 1]"))
		if want := `{"select":1,"a ` + "`" + `\" b":"it's $1 ? -- x"}` + "\n"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		query := quoted.Replace(`select <select> as n from <My ~; Table> /* ${no} */ where (<a ~ b> = ${text} or <a ~ b> like '${text}_r')
			and day between ${day - 1d} and ${day} and <select> != ${n} and day != ${at} -- it's ${no}`)
		job := databaseJob(t, db.URL(), fmt.Sprintf("query: %q, split_by: n", query), "params: {text: string, day: date, n: int, at: timestamp}")
		for text, want := range map[string]string{"it's $1 ? -- x": `{"n":1}`, "oth": `{"n":3}`, `' or ''='`: "", `\' or 1=1 -- `: ""} {
			got := rddbatch(t, nil, "run", job, "-p", "text="+text, "-p", "day=2026-03-01", "-p", "n=9", "-p", "at=2026-01-01T10:00:00Z")
			if strings.TrimSpace(got) != want {
				t.Errorf("%s gave %q, want %q", text, got, want)
			}
		}
	})
}

// expectNoPassword looks in a text, and in all files at some paths but those in which
// YARN keeps a container's credentials.
func expectNoPassword(t *testing.T, text string, paths ...string) {
	t.Helper()
	look := func(place, text string) {
		if strings.Contains(text, testbed.DatabasePassword) || strings.Contains(text, "Zq7%20p") {
			t.Errorf("the password is in %s", place)
		}
	}
	look(text, text)
	for _, path := range paths {
		noError(t, filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
			if info, _ := os.Lstat(file); info != nil && entry.Type().IsRegular() && info.Size() < 10<<20 && !strings.HasSuffix(file, "tokens") {
				contents, _ := os.ReadFile(file) // a server's files come and go
				look(file, string(contents))
			} else if file != path && errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
	}
}

func TestDatabaseBadInput(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db *testbed.Database) {
		never := "0000-00-00"
		if isPostgres(db) {
			never = "infinity"
		}
		db.Run(t, `create table t (id int, spot point, day date, n text);
			insert into t values (1, point(1, 2), '2026-03-01', '12'), (2, null, '`+never+`', '1.5')`)
		withPassword := func(password string) string {
			return strings.Replace(db.URL(), "reader@", url.UserPassword("reader", password).String()+"@", 1)
		}
		for _, test := range []struct {
			url, keys, rest string
			env             []string
			code            int
			says            string
		}{
			{keys: "table: t", env: []string{passwordVariable + "=" + testbed.DatabasePassword + "!"}, code: 1, says: "t in " + db.URL()},
			{keys: "table: orders", code: 5, says: "orders in " + db.URL()},
			{url: db.URL() + "x", keys: "table: t", code: 5, says: db.Name + "x"},
			{keys: "query: select nothing from t", code: 1, says: "nothing"},
			{keys: "query: delete from t", code: 1, says: "syntax"},
			{keys: `query: "select id, id from t"`, code: 1, says: "id"},
			{keys: "table: t, split_by: idd", code: 1, says: `no column "idd"; did you mean "id"`},
			{keys: "table: t, split_by: spot", code: 1, says: "cannot split by spot"},
			{keys: "table: t", code: 2, says: "the column spot is of type"},
			{keys: "table: t, columns: {dya: date}", code: 2, says: `no column "dya"`},
			{keys: "table: t", rest: "steps: [drop: spot]", code: 6, says: "row 2: column day"},
			{keys: "table: t, columns: {n: int}", rest: "steps: [select: n]", code: 6, says: `row 2: column n: cannot read "1.5" as int`},
			{keys: "table: t, columns: {n: int}", rest: "steps: [drop: spot]\nbad_rows: {max: 1}", says: `{"id":1,"day":"2026-03-01","n":12}`},
			{keys: "table: t, columns: {day: string}", rest: "steps: [select: day]", says: never},
			{keys: "table: t", rest: "steps: [aggregate: {n: count(*)}]", says: `{"n":2}`},
			{url: withPassword(testbed.DatabasePassword), keys: "table: orders", code: 5, says: db.URL()},
			{url: withPassword(testbed.DatabasePassword), keys: "tabel: t", code: 2, says: "tabel"},
			{url: strings.Replace(db.URL(), "@", ":"+testbed.DatabasePassword+"@", 1), keys: "table: t", code: 2, says: "URL"},
		} {
			report := t.TempDir()
			result := tryRddbatch(t, test.env, "run", databaseJob(t, cmp.Or(test.url, db.URL()), test.keys, test.rest), "--report", report+"/report.json")
			if result.code != test.code || !strings.Contains(result.stdout+result.stderr, test.says) || test.code != 0 && result.stdout != "" {
				t.Errorf("%+v: got %+v", test, result)
			}
			expectNoPassword(t, result.stderr, report)
		}

		// A password in the URL works, and a repeated append for one day adds nothing.
		dir := t.TempDir()
		job := scratchFile(t, fmt.Sprintf("params: {day: {type: date, default: 2026-03-01}}\nfrom: {database: %q, table: t}\nsteps: [select: id]\nto: {path: %s/out, format: csv, mode: append}", withPassword(testbed.DatabasePassword), dir))
		plan := rddbatch(t, nil, "run", job, "--dry-run")
		rddbatch(t, nil, "run", job, "--report", dir+"/report.html", "--metrics-file", dir+"/metrics", "--workers", "2")
		rddbatch(t, nil, "run", job, "--cores", "1")
		if got := linesOf(t, nil, dir+"/out", "id"); got != "1\n2\n" || !strings.Contains(plan, "partitions: 1\n  id: int\n") {
			t.Errorf("got %q, by the plan\n%s", got, plan)
		}
		expectNoPassword(t, plan, dir)
	})
}

// Computing a column that is not needed would divide by zero.
func TestPostgresIsAskedOnlyForTheColumnsUsed(t *testing.T) {
	db := testbed.PostgreSQL(t)
	db.Run(t, "create view v as select i, 1 / (i - i) as never, i * interval '1 day' as span, i / 8.0 as n from generate_series(1, 2) i")
	job := databaseJob(t, db.URL(), `table: public.v, split_by: i, columns: {span: string, n: "decimal(4,3)"}`, "steps: [drop: never]")
	if got, want := rddbatch(t, passwordEnv, "run", job), `{"i":1,"span":"1 day","n":0.125}`+"\n"+`{"i":2,"span":"2 days","n":0.250}`+"\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
