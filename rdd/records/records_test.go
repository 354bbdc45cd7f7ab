package records_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/records"
	"github.com/rddbatch/rddbatch/sink"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

type item struct {
	Name  string
	Count int32
}

type order struct {
	UserID int64
	Note   string
	Total  float64 `rdd:"total_eur"`
	PaidAt *time.Time
	Items  []item
}

func someOrders() (orders []order) {
	for i := range 3000 {
		o := order{UserID: int64(i), Note: fmt.Sprint("a \"note\",\n", i), Total: float64(i) / 8}
		if i%3 == 0 {
			o.PaidAt, o.Items = new(time.Unix(int64(i)*1000, 0).UTC()), []item{{"ü", int32(i)}}
		}
		orders = append(orders, o)
	}
	return orders
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSession(t *testing.T, config rdd.Config) *rdd.Session {
	s, err := rdd.NewSession(config)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func fileWith(t *testing.T, contents string) string {
	name := filepath.Join(t.TempDir(), "rows")
	check(t, os.WriteFile(name, []byte(contents), 0o600))
	return name
}

// Each format's way to write orders, and its dataset that reads them from a folder.
type ways struct {
	Files []rdd.Files
	Read  []*rdd.Dataset[order]
}

var allWays = rdd.Define("allWays", func(s *rdd.Session, dir string) (ways, error) {
	d, bare := rdd.Parallelize(s, someOrders(), rdd.Partitions(2)), records.CSVOptions{NoHeader: true, Delimiter: "\t"}
	return ways{
		[]rdd.Files{records.AsCSV(d, records.CSVOptions{}), records.AsCSV(d, bare), records.AsJSONLines(d), records.AsParquet(d), records.AsAvro(d)},
		[]*rdd.Dataset[order]{
			records.CSVFile[order](s, records.CSVOptions{}, dir+"/0"), records.CSVFile[order](s, bare, dir+"/1"),
			records.JSONLinesFile[order](s, dir+"/2"), records.ParquetFile[order](s, dir+"/3"), records.AvroFile[order](s, dir+"/4"),
		},
	}, nil
})

func TestRowsComeBack(t *testing.T) {
	for _, c := range []struct {
		workers     int
		compression string
	}{{0, "none"}, {0, "zstd"}, {2, "none"}} {
		dir := t.TempDir()
		w, err := allWays(newSession(t, rdd.Config{Workers: c.workers, SplitSize: 10_000}), dir)
		check(t, err)
		for i, files := range w.Files {
			check(t, rdd.Save(t.Context(), files.To(fmt.Sprint(dir, "/", i), sink.Compression(c.compression))))
			got, err := rdd.Collect(t.Context(), w.Read[i])
			if err != nil || !reflect.DeepEqual(got, someOrders()) {
				t.Errorf("%v, format %d: %d rows that differ, %v", c, i, len(got), err)
			}
		}
	}
}

// The lines inside these quotes look just like rows, so no guess could tell.
func TestRowsInsideQuotesAreNoRows(t *testing.T) {
	type row struct {
		ID   int
		Text string
	}
	inner, text := strings.Repeat("-1,x\n", 40_000), "id,text\n"
	for id := range 20 {
		text += fmt.Sprintf("%d,\"%s-1,x\"\n", 19-id, inner)
	}
	file := fileWith(t, text)
	for _, size := range []int64{70_000, 3 << 20} {
		rows := records.CSVFile[row](newSession(t, rdd.Config{SplitSize: size}), records.CSVOptions{}, file)
		ids := rdd.MapErr(rows, func(r row) (int, error) {
			if r.ID < 0 {
				return 0, rdd.Permanent(fmt.Errorf("a row that is none: %v", r))
			}
			return r.ID, nil
		})
		got, err := rdd.Collect(t.Context(), rdd.SortBy(ids, func(id int) int { return id }, rdd.Partitions(3)))
		if err != nil || len(got) != 20 || got[0] != 0 || got[19] != 19 {
			t.Error(got, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	type row struct {
		UserID int
		Total  float64
		Day    time.Time
	}
	file := fileWith(t, "Sales\r\n\r\nTotal;other;user_id;day\r\n1.234;\xe9;NA;03/04/2026\r\n")
	options := records.CSVOptions{NullValues: []string{"NA"}, Encoding: "windows-1252", Decimal: ',', TimeFormat: "%d/%m/%Y", Zone: time.FixedZone("", 3600)}
	got, err := rdd.Collect(t.Context(), records.CSVFile[row](newSession(t, rdd.Config{}), options, file))
	if want := (row{0, 1234, time.Date(2026, 4, 2, 23, 0, 0, 0, time.UTC)}); err != nil || len(got) != 1 || got[0] != want {
		t.Error(got, err)
	}
}

func errorOf[T any](t *testing.T, d *rdd.Dataset[T]) error {
	_, err := rdd.Count(t.Context(), d)
	return err
}

func TestErrorsNameTheCause(t *testing.T) {
	type small struct{ UserID int8 }
	s, stored := newSession(t, rdd.Config{}), filepath.Join(t.TempDir(), "orders")
	check(t, rdd.Save(t.Context(), records.AsParquet(rdd.Parallelize(s, someOrders())).To(stored, sink.SingleFile())))
	for want, err := range map[string]error{
		"rows, line 3: field UserID":    errorOf(t, records.CSVFile[small](s, records.CSVOptions{}, fileWith(t, "user_id\n1\n300\n"))),
		"rows, line 2":                  errorOf(t, records.JSONLinesFile[small](s, fileWith(t, "{}\n{\"userId\": \"x\"}\n"))),
		"orders, row 129: field UserID": errorOf(t, records.ParquetFile[small](s, stored)),
		`"UserID"`:                      errorOf(t, records.CSVFile[small](s, records.CSVOptions{}, fileWith(t, "id\n1\n"))),
		"delimiter must be":             errorOf(t, records.CSVFile[small](s, records.CSVOptions{Delimiter: "ab"}, stored)),
		"int cannot be a row":           errorOf(t, records.AvroFile[int](s, stored)),
		"bool cannot be a row":          rdd.Save(t.Context(), records.AsAvro(rdd.Parallelize(s, []bool{true})).To(stored+"2")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestADatasetIsNamedByTheUsersLine(t *testing.T) {
	orders := records.JSONLinesFile[order](newSession(t, rdd.Config{}), fileWith(t, "{}\n"))
	plan, err := rdd.Explain(t.Context(), orders)
	if check(t, err); !strings.Contains(plan, "JSONLinesFile at records_test.go:") {
		t.Error(plan)
	}
}
