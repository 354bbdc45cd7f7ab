package spelling

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rddbatch/rddbatch/internal/column"
)

var (
	anInt, aFloat, aBool = column.Of(column.Int), column.Of(column.Float), column.Of(column.Bool)
	aDate, aTimestamp    = column.Of(column.Date), column.Of(column.Timestamp)
	money, wide          = column.DecimalOf(12, 2), column.DecimalOf(38, 20)
)

// respell parses text, with digits after it to catch a reader that runs on.
func respell(o Options, t *column.Type, text string) string {
	src, dst := column.NewVector(column.Of(column.String)), column.NewVector(t)
	for range 5 { // four for vector code, and one left over
		src.AppendBytes([]byte(text))
	}
	src.Data = append(src.Data, "1234567890"...)[:len(src.Data)]
	failures := NewParser(o).Parse(dst, src, nil)
	if column.Compare(dst, 0, dst, 4) != 0 {
		return "the rows differ"
	}
	if len(failures) > 0 {
		return "!" + failures[0].Err.Error()
	}
	return string(NewPrinter(o.Zone).Append(nil, dst, 0))
}

func TestSpellings(t *testing.T) {
	location, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	berlin := Options{Zone: location}
	// Each case is the wanted text, or ! and a part of the message, then spellings.
	for _, group := range []struct {
		options Options
		as      *column.Type
		cases   []string
	}{
		{Options{}, aBool, []string{"true|true|TRUE| t|Yes|1", "false|false|F|no|0", "!bool|truee|2|"}},
		{Options{}, anInt, []string{
			"1234567|1234567| +1234567 |1,234,567|1.234.567|1 234 567|1'234'567|12,34,567|1234567.00|1.234567e6",
			"-9223372036854775808|-9223372036854775808", "!range|9223372036854775808|1e30", "!whole|1.5|1,5",
			"!set decimal|1,234|1.000|-12,000", "!int||-|1 2|0x10|1e|12a|1,23,4",
		}},
		{Options{Decimal: '.'}, anInt, []string{"1234|1,234", "1|1.000", "!int|1,5"}},
		{Options{Decimal: ','}, aFloat, []string{"1.234|1,234", "1234.0|1.234", "!float|1.5"}},
		{Options{}, aFloat, []string{"-1234.5|-1234.5|−1,234.50|-1.234,5|-1234,5", "1e-05|1.0E-5", "0.5|.5|0,500", "-0.0|-0", "nan|NaN", "-inf|-Infinity", "1e+16|1e16", "!range|1e999", "!float|0x1p2|.|1..2"}},
		{Options{}, money, []string{"12.50|12.5|12.500|12,5|1.25e1", "-0.01|-.01", "7.00|7|7.", "!places|1.005", "!range|10000000000"}},
		{Options{}, wide, []string{"-999999999999999999.99999999999999999999|-999999999999999999.99999999999999999999", "0.00000000000000000001|1e-20", "-1.50000000000000000000|-1.5"}},
		{Options{}, aDate, []string{
			"2026-03-14|2026-03-14|2026/3/14|20260314|14/03/2026|3/14/2026|14.3.2026|14 Mar 2026|14-MAR-2026|March 14th, 2026|Sat, 14 March 2026|2026-03-14 00:00:00",
			"2026-04-03|03.04.2026", "2024-02-29|2024-02-29", "!set date_format|03/04/2026|14/03/26|46000|",
			"!no such day|2026-02-29|2026-13-01|2026-00-10|31/04/2026", "!time of day|2026-03-14 10:00",
		}},
		{Options{DateFormat: "%d/%m/%Y"}, aDate, []string{"2026-04-03|03/04/2026|3/4/2026|2026-04-03", "!no such day|31/02/2026", "!format|04/13/2026"}},
		{Options{DateFormat: "%e %b %Y %H:%M %z"}, aDate, []string{"2026-04-03|3 Apr 2026 00:00 +0200|3 Apr 2026 23:00 -0500", "!no such day|31 Apr 2026 00:00 +0000"}},
		{Options{DateFormat: "%Y.%j"}, aDate, []string{"2024-12-31|2024.366", "2026-01-01|2026.001", "!no such day|2026.366"}},
		{Options{TimestampFormat: "%D %T"}, aTimestamp, []string{
			"2017-01-01 00:00:00+00|12/31/16 23:59:60", "!no such day|02/30/24 12:00:60|02/31/23 23:59:60|02/29/23 00:00:00",
		}},
		{Options{Zone: location, TimestampFormat: "%d.%m.%Y %H:%M %Z"}, aTimestamp, []string{
			"2026-03-14 15:04:00+01|14.03.2026 15:04 CET|14.03.2026 14:04 UTC|14.03.2026 14:04 GMT",
			"2026-10-25 02:30:00+02|25.10.2026 02:30 CEST", "2026-10-25 02:30:00+01|25.10.2026 02:30 CET",
			"!set timezone|14.03.2026 15:04 CST|14.01.2026 15:04 CEST",
		}},
		{berlin, aTimestamp, []string{
			"2026-03-14 15:04:05+01|2026-03-14 15:04:05|2026-03-14T14:04:05Z|2026-03-14T09:34:05-04:30|2026-03-14 16:04:05+02|3/14/2026 3:04:05 PM|14/Mar/2026:07:04:05 -0700|Sat Mar 14 14:04:05 UTC 2026|20260314T140405Z|2026-03-14 14:04:05 Europe/London",
			"2026-03-14 15:04:05.12+01|2026-03-14 15:04:05.12|2026-03-14 15:04:05,120|2026-03-14T14:04:05.120000999Z",
			"2026-03-29 03:30:00+02|2026-03-29 02:30:00", "2026-10-25 02:30:00+01|2026-10-25 02:30:00", "2026-07-01 00:00:00+02|2026-07-01",
			"!no such time|2026-03-14 25:00:00|2026-03-14 10:60:00", "!timestamp_format|1773497045|2026-03-14 10:00:00 CST",
		}},
		{Options{Zone: location, TimestampFormat: "%s"}, aTimestamp, []string{"2026-03-14 15:04:05+01|1773497045"}},
		{Options{}, column.Of(column.Bytes), []string{`a\x00\xFF|a\x00\xff`}},
	} {
		for _, c := range group.cases {
			spellings := strings.Split(c, "|")
			for _, text := range spellings[1:] {
				got, want := respell(group.options, group.as, text), spellings[0]
				if got != want && (want[0] != '!' || got[0] != '!' || !strings.Contains(got, want[1:])) {
					t.Errorf("%q as %s gives %q, want %q", text, group.as, got, want)
				}
			}
		}
	}
}

func TestRandomValuesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		n := int64(random.Uint64()) >> random.IntN(64)
		moment := time.UnixMicro(random.Int64N(315e15) - 62e15).UTC()
		scale := random.IntN(39)
		digits := new(big.Int).Mul(big.NewInt(n), big.NewInt(random.Int64()>>random.IntN(63)))
		decimal := new(big.Rat).SetFrac(digits, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		for text, as := range map[string]*column.Type{
			strconv.FormatInt(n, 10): anInt, decimal: column.DecimalOf(38, scale),
			moment.Format(time.DateOnly): aDate, moment.Format("2006-01-02 15:04:05.999999-07"): aTimestamp,
		} {
			if got := respell(Options{}, as, text); got != text {
				t.Fatalf("%q as %s gives %q", text, as, got)
			}
		}
		if days, _ := floorDivide(moment.Unix(), secondsPerDay); Days(moment.Year(), int(moment.Month()), moment.Day()) != days {
			t.Fatalf("%v is not day %d", moment, days)
		}
		text := strconv.FormatFloat(float64(n)/math.Pow10(scale/2), 'f', random.IntN(12), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, _ := strconv.ParseFloat(respell(Options{}, aFloat, text), 64); got != want {
			t.Fatalf("%q gives %v", text, got)
		}
	}
}

func checkFloat(t *testing.T, number float64) {
	for size, form := range map[int]column.Form{64: column.Plain, 32: column.Float32} {
		f := number
		if size == 32 {
			f = float64(float32(f))
		}
		if f-f != 0 || size == 32 && math.Abs(f) == 0x1p-12 { // the one half that strconv rounds to an odd digit
			continue
		}
		want := strconv.FormatFloat(f, 'f', -1, size)
		if abs := math.Abs(f); abs >= 1e16 || abs < 1e-4 && f != 0 {
			want = strconv.FormatFloat(f, 'e', -1, size)
		} else if f == math.Trunc(f) {
			want += ".0"
		}
		if got := string(appendFloat([]byte("x"), f, form)); got != "x"+want {
			t.Fatalf("%s of %d bits is printed as %s", want, size, got[1:])
		}
	}
}

func TestFloatsArePrintedWithTheFewestDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		short := float64(int64(random.Uint64())>>random.IntN(64)) / math.Pow10(random.IntN(20))
		// One with few bits may be a power of two, or lie halfway between two spellings.
		fewBits := math.Ldexp(float64(random.Uint64()>>11>>random.IntN(53)), random.IntN(80)-70)
		for _, f := range []float64{short, fewBits, math.Ldexp(1, random.IntN(80)-20), math.Pow10(random.IntN(22) - 5)} {
			for _, near := range []float64{f, -f, math.Nextafter(f, 0), math.Nextafter(f, 1e30)} {
				checkFloat(t, near)
			}
		}
	}
}

func FuzzPrintFloat(f *testing.F) {
	f.Add(0.1)
	f.Fuzz(checkFloat)
}

// FuzzParse holds the word-at-a-time readers to the lenient ones.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-12", "12345.678", "1234567890.12", "true", "2026-03-14", "2026-03-14T09:34:05.25-04:30", "March 3, 2026 1:02 pm"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, as := range []*column.Type{aBool, anInt, aFloat, money, wide, aDate, aTimestamp} {
			fast, slow := respell(Options{}, as, text), respell(Options{}, as, " "+text)
			if fast == "the rows differ" || fast != slow && (fast[0] != '!' || slow[0] != '!') {
				t.Errorf("%q as %s gives %q, but %q after a space", text, as, fast, slow)
			}
		}
	})
}

func TestNullsLeaveOtherRowsAsTheyAre(t *testing.T) {
	random, spellings := rand.New(rand.NewPCG(1, 2)), []string{"7", "-12.5", "1234567890123", " 3", "1,234.5", "n/a", ""}
	for _, as := range []*column.Type{anInt, aFloat, money, wide} {
		src, dst := column.NewVector(column.Of(column.String)), column.NewVector(as)
		for i := range 1001 {
			if src.AppendBytes([]byte(spellings[random.IntN(len(spellings))])); random.IntN(2) == 0 {
				src.SetNull(i)
			}
		}
		got := make([]string, src.Len)
		for _, f := range NewParser(Options{}).Parse(dst, src, nil) {
			got[f.Row] = "!" + f.Err.Error()
		}
		for i := range got {
			var want string
			if !src.IsNull(i) {
				want = respell(Options{}, as, string(src.Bytes(i)))
			}
			if !dst.IsNull(i) {
				got[i] = string(NewPrinter(nil).Append(nil, dst, i))
			}
			if got[i] != want {
				t.Fatalf("row %d as %s is %q, want %q", i, as, got[i], want)
			}
		}
	}
}

func TestIntegersOfEveryLength(t *testing.T) {
	for power := int64(1); power <= 1e10; power *= 10 {
		for n := power - 10_001; n <= power+10_001; n++ {
			if got := AppendInt(append(make([]byte, 0, n&15), 'n'), n); string(got) != "n"+strconv.FormatInt(n, 10) {
				t.Fatalf("%d gives %q", n, got)
			}
		}
	}
}

func TestPrintingIntegersByTheColumn(t *testing.T) {
	random, printer := rand.New(rand.NewPCG(11, 12)), NewPrinter(nil)
	numbers, texts := column.NewVector(column.Of(column.Int)), column.NewVector(column.Of(column.String))
	for _, greatest := range []int64{0, 9, 1e8 - 1, 1e8, 5e14 - 1, 5e14, 1<<49 - 1, 1 << 49, 1e16, math.MaxInt64} {
		for _, edge := range []int64{greatest, -greatest, -greatest - 1} {
			numbers.Reset()
			numbers.AppendNull()
			numbers.AppendInt(edge)
			for range 300 {
				numbers.AppendInt(edge >> random.IntN(64))
			}
			printer.Print(texts, numbers)
			for i, x := range numbers.Ints {
				if got := string(texts.Bytes(i)); i > 0 && got != strconv.FormatInt(x, 10) || i == 0 && got != "" {
					t.Fatalf("%d is printed as %q", x, got)
				}
			}
		}
	}
}

func TestPrintingDecimalsByTheColumn(t *testing.T) {
	random, got := rand.New(rand.NewPCG(7, 8)), column.NewVector(column.Of(column.String))
	for round := range 2000 {
		v := column.NewVector(column.DecimalOf([]int{18, 38}[round%2], random.IntN(10)))
		v.Resize(random.IntN(40))
		for i := range v.Len {
			value := column.Widen(random.Int64N(1<<random.IntN(51)) * (1 - 2*random.Int64N(2)))
			if v.Type.HasHigh() && random.IntN(50) == 0 {
				value.High = 1
			}
			v.SetInt128(i, value)
		}
		NewPrinter(nil).Print(got, v)
		for i := range v.Len {
			if want := appendDecimal(nil, v.Int128(i), v.Type.Scale); string(got.Bytes(i)) != string(want) {
				t.Fatalf("got %s, want %s", got.Bytes(i), want)
			}
		}
	}
}
