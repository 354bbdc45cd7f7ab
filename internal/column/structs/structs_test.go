package structs_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/structs"
	"github.com/rddbatch/rddbatch/internal/stride"
)

type Point struct {
	X    float32
	Name *string
}

type everything struct {
	Point
	Flag   bool
	I      int
	I8     int8
	I16    *int16
	I32    int32
	U8     uint8
	U16    uint16
	U32    uint32
	U64    uint64
	F      float64
	Text   string `rdd:"the text"`
	Blob   []byte
	Grid   [][]int64
	Home   *Point
	Route  []*Point
	ByName map[string][]Point
	ByID   map[uint16]*string
	Pause  time.Duration
}

func mapping[T any](t *testing.T) structs.Mapping[T] {
	t.Helper()
	m, err := structs.For[T]()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func roundTrip[T any](t *testing.T, rows []T) {
	t.Helper()
	m := mapping[T](t)
	batch := column.NewBatch(m.Schema())
	if err := m.Encode(batch, rows); err != nil {
		t.Fatal(err)
	}
	got, failures := m.Decode(make([]T, 1), batch, new(stride.Texts))
	for _, v := range batch.Columns {
		clear(v.Data) // what was handed out must be the user's own
	}
	if failures != nil || !reflect.DeepEqual(got, rows) {
		t.Fatalf("got %+v, %v\nwant %+v", got, failures, rows)
	}
}

func TestRandomRowsComeBack(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for n := range 40 {
		rows := make([]everything, n*n%70)
		for i := range rows {
			if random.Intn(8) > 0 {
				row, _ := quick.Value(reflect.TypeFor[everything](), random)
				rows[i] = row.Interface().(everything)
			}
		}
		roundTrip(t, rows)
	}
}

func TestTimesAndJSON(t *testing.T) {
	type row struct {
		At  time.Time
		End *time.Time
		Raw json.RawMessage
	}
	roundTrip(t, []row{{}, {time.Date(9999, 1, 2, 3, 4, 5, 6000, time.UTC), new(time.UnixMicro(-1).UTC()), []byte(`{"a":1}`)}})
	m := mapping[row](t)
	if err := m.Encode(column.NewBatch(m.Schema()), []row{{Raw: []byte("{")}}); err == nil || !strings.Contains(err.Error(), "field Raw") {
		t.Errorf("broken JSON gave %v", err)
	}
}

func TestWantedTakesTheFilesNames(t *testing.T) {
	type row struct {
		UserID  uint64
		Tagged  int8 `rdd:"a_b"`
		Home    *struct{ ZipCode string }
		Amount  string
		Ignored chan int `rdd:"-"`
	}
	text := column.Of(column.String)
	file := column.Schema{
		{Name: "ab", Type: text}, {Name: "user_id", Type: text}, {Name: "AMOUNT", Type: column.DecimalOf(5, 2)},
		{Name: "home", Type: column.StructOf(column.Schema{{Name: "city", Type: text}, {Name: "zip_code", Type: text}})},
	}
	got := column.StructOf(mapping[row](t).Wanted(file)).String()
	if want := "struct<user_id decimal(20,0), a_b int, home struct<zip_code string>, AMOUNT decimal(5,2)>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	type row struct {
		Small  int8
		Big    uint64
		Short  float32
		Amount string
	}
	m := mapping[row](t)
	batch := column.NewBatch(m.Wanted(column.Schema{{Name: "amount", Type: column.DecimalOf(5, 2)}}))
	for _, r := range []struct {
		small, high, low int64
		short            float64
	}{{-128, 0, -1, math.Inf(1)}, {128, 1, 0, 0}, {0, -1, -1, 0}, {0, 0, 0, 1e39}} {
		batch.Len++
		batch.Columns[0].AppendInt(r.small)
		batch.Columns[1].AppendWide(r.high, r.low)
		batch.Columns[2].AppendFloat(r.short)
		batch.Columns[3].AppendInt(-5)
	}
	batch.Columns[0].AppendNull()
	batch.Columns[1].AppendNull()
	batch.Columns[2].AppendNull()
	batch.Columns[3].AppendNull()
	batch.Len++
	rows, failures := m.Decode(nil, batch, new(stride.Texts))
	got := fmt.Sprint(rows[0], rows[4], failures)
	want := "{-128 18446744073709551615 +Inf -0.05} {0 0 0 } [{1 field Small: 128 does not fit in int8} " +
		"{2 field Big: -1 does not fit in uint64} {3 field Short: 1e+39 does not fit in float32}]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type tree struct{ Kids []tree }

func refusal[T any]() string {
	_, err := structs.For[T]()
	return fmt.Sprint(err)
}

func TestUnsupportedFieldsAreNamed(t *testing.T) {
	for got, want := range map[string]string{
		refusal[struct{ In struct{ C chan int } }](): "field In: field C: no column holds chan int",
		refusal[struct{ _, Any any }]():              "field Any: no column",
		refusal[strings.Builder]():                   "field addr: it is not exported",
		refusal[struct{ M map[float64]int }]():       "field M: the keys",
		refusal[struct{ UserID, UserId int }]():      "field UserId: it would be the same column as UserID", //nolint:revive // the clash is the point
		refusal[tree]():                              "contains itself",
		refusal[*Point]():                            "not a struct",
		refusal[time.Time]():                         "not a struct",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
