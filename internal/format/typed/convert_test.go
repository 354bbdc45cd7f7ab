package typed_test

import (
	"fmt"
	"math"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

func TestConversions(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	formed := func(kind column.Kind, form column.Form) *column.Type { return &column.Type{Kind: kind, Form: form} }
	integer, float, instant, text := column.Of(column.Int), column.Of(column.Float), column.Of(column.Timestamp), column.Of(column.String)
	clock := &column.Type{Kind: column.Timestamp, Zoneless: true}
	for _, c := range []struct {
		have  *column.Type
		value any
		want  *column.Type
		gives string
	}{
		{formed(column.Int, column.Int32), -7, integer, "-7"},
		{formed(column.Int, column.Uint64), -1, integer, "18446744073709551615 does not fit int"},
		{formed(column.Int, column.Uint64), -1, column.DecimalOf(22, 2), "18446744073709551615.00"},
		{integer, 128, formed(column.Int, column.Int8), "128 does not fit int8"},
		{integer, -1, formed(column.Int, column.Uint64), "-1 does not fit uint64"},
		{integer, math.MinInt64, column.DecimalOf(38, 19), "-9223372036854775808.0000000000000000000"},
		{integer, 3, float, "3.0"},
		{column.DecimalOf(5, 2), -150, column.DecimalOf(30, 2), "-1.50"},
		{column.DecimalOf(5, 2), -150, column.DecimalOf(2, 1), "-1.5"},
		{column.DecimalOf(5, 2), -150, integer, "-1.50 does not fit int"},
		{column.DecimalOf(5, 2), 110, float, "1.1"},
		{column.Of(column.Date), 1, instant, "1970-01-01 23:00:00+00"},
		{column.Of(column.Date), math.MaxInt32, instant, "day 2147483647 is too far off for a timestamp"},
		{clock, 0, instant, "1969-12-31 23:00:00+00"},
		{instant, 0, clock, "1970-01-01 01:00:00"},
		{instant, 1, formed(column.Timestamp, column.Nanos), "1970-01-01 00:00:00.000001+00"},
		{formed(column.Int, column.Millis), 1000, formed(column.Int, column.NanosOfDay), "00:00:00.001"},
		{column.Of(column.Bytes), "x", text, "x"},
		{text, "[1]", column.Of(column.JSON), "[1]"},
		{text, "[1", column.Of(column.JSON), `"[1" is not JSON`},
		{text, "1", integer, "the file has string where int is wanted"},
		{instant, 0, column.Of(column.Date), "the file has timestamp where date is wanted"},
		{formed(column.Int, column.TimeOfDay), 0, float, "the file has time of day where float is wanted"},
	} {
		src := column.NewVector(c.have)
		if src.AppendNull(); c.have.InData() {
			src.AppendBytes([]byte(c.value.(string)))
		} else {
			src.AppendInt(int64(c.value.(int)))
		}
		if got := convertSecond(src, c.want, berlin); got != c.gives {
			t.Errorf("%v from %s to %s gave %s, want %s", c.value, c.have, c.want, got, c.gives)
		}
	}
}

func convertSecond(src *column.Vector, want *column.Type, zone *time.Location) string {
	convert, err := typed.Convert(src.Type, want, zone)
	if err != nil {
		return err.Error()
	}
	switch dst, faults := convert(src); {
	case !dst.IsNull(0):
		return "the null was lost"
	case faults != nil:
		return fmt.Sprint(faults[1])
	default:
		return string(spelling.NewPrinter(nil).Append(nil, dst, 1))
	}
}
