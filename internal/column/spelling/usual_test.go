package spelling

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
)

func TestLongFloatsRoundAsInStrconv(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(1, 2)), column.NewVector(column.Of(column.String))
	for range 30_000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)
		point, sign := 1+random.IntN(len(digits)), "-"[:random.IntN(2)]
		tie := 1<<52 + random.Uint64N(1<<52) // with a half, it lies midway between two floats
		texts.AppendBytes(fmt.Appendf(nil, "%s%s.%s", sign, digits[:point], digits[point:]))
		texts.AppendBytes([]byte(sign + digits))
		texts.AppendBytes(strconv.AppendFloat(nil, 100*random.NormFloat64(), 'f', -1, 64))
		texts.AppendBytes(fmt.Appendf(nil, "%s%s.%s%s%d", sign, digits[:point], digits[point:], []string{"e", "E-", "e+", "e-0"}[random.IntN(4)], random.IntN(40)))
		texts.AppendBytes(fmt.Appendf(nil, "%de1", (2*tie+1)/5)) // which is twice a tie, if five divides it
		texts.AppendBytes(fmt.Appendf(nil, "%d.%d", tie, 49+random.IntN(3)))
	}
	floats := column.NewVector(aFloat)
	if failures := NewParser(Options{Decimal: '.'}).Parse(floats, texts, nil); len(failures) > 0 {
		t.Fatal(failures[0].Err)
	}
	for i, got := range floats.Floats {
		if want, _ := strconv.ParseFloat(string(texts.Bytes(i)), 64); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s: got %v, want %v", texts.Bytes(i), got, want)
		}
	}
}

func FuzzScaling(f *testing.F) {
	f.Add(uint64(1<<53+1), uint8(0))
	f.Add(uint64(1e19-1), uint8(17))
	f.Fuzz(func(t *testing.T, digits uint64, places uint8) {
		places %= greatestPower + 1
		want, _ := strconv.ParseFloat(fmt.Sprintf("%de-%d", digits, places), 64)
		if got := longQuotient(digits, uint(places), 0); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		want, _ = strconv.ParseFloat(fmt.Sprintf("%de%d", digits, places), 64)
		if got := longProduct(digits, uint(places), 0); got != want {
			t.Errorf("the product is %v, want %v", got, want)
		}
	})
}

func TestQuickReadersAgreeWithTheLenientOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	digits := func() string { return strconv.Itoa(1e9 + random.IntN(1e9))[1:][:random.IntN(10)] }
	number := func() string { return oneOf("", "-") + digits() + oneOf(",", ",", ".", "") + digits() }
	longNumber := func() string {
		return oneOf("", "-") + oneOf("", "9"+digits()+digits()) + digits() + oneOf(".", ".", ",", "") + digits() + oneOf("", digits(), "0000000000") + oneOf("", "00", "x")
	}
	for as, spell := range map[*column.Type]func() string{
		column.Of(column.Int): func() string {
			return oneOf("", "-") + digits() + oneOf("", digits()) + oneOf(".0", ",0", ".00", ".5", ".", "")
		},
		{Kind: column.Int}: func() string { // long, and so read in another way
			return oneOf("", "-") + oneOf("9223372036", "1700000000", digits()) + oneOf("854775807", "854775808", digits()) + oneOf("", "", ".0", ",0", ".5", ".", ",")
		},
		column.Of(column.Timestamp): func() string {
			day, month := 1+random.IntN(31), 1+random.IntN(13)
			text := fmt.Sprintf(oneOf("2026-%02d-%02d", "2026/%02d/%02d", "%02d.%02d.2026", "%02d/%02d/2026", "%d.%d.2026 ", " %d/%d/2026"), month, day) + oneOf(" ", " ", "T", "_") +
				fmt.Sprintf("%02d:%02d:%02d", random.IntN(25), random.IntN(61), random.IntN(61)) + oneOf("", ".", ",", "."+digits(), ","+digits(), "."+digits()+digits()) +
				oneOf("", "Z", " UTC", " CST", "+01", "-0430", "+04:30", "+0460", "+04:3", "+2400", " PM")
			return text[:min(len(text), []int{10, 16, 19, 99, 99, 99, random.IntN(40)}[random.IntN(7)])]
		},
		aFloat: number,
		{Kind: column.Float}: func() string {
			return number() + oneOf("e", "E", "e-", "e+", "-", "e--", "ee") + oneOf("", "0", "5", "17", "28", "100", "1x")
		},
		column.DecimalOf(18, 4):  number,
		column.DecimalOf(9, 2):   longNumber,
		column.DecimalOf(38, 18): longNumber,
		column.DecimalOf(38, 30): longNumber,
		column.Of(column.Bool): func() string {
			return oneOf("True", "FALSE", "false", "tRUE", "1", "0", "2", "01", "\x14rue", "t", "N", "x", "fals")
		},
		column.Of(column.Date): func() string {
			return fmt.Sprintf(oneOf("%02d.%02d.%d", "%d/%d/%d", "%d.%d.%d 00:00"), 1+random.IntN(31), 1+random.IntN(13), 2000+random.IntN(9))
		},
	} {
		for _, mark := range []byte{0, '.', ','} {
			p, texts, got, want := NewParser(Options{Decimal: mark, Zone: time.FixedZone("", 3600)}), column.NewVector(column.Of(column.String)), column.NewVector(as), column.NewVector(as)
			for range 50_000 {
				texts.AppendBytes([]byte(spell()))
			}
			p.Parse(got, texts, nil)
			want.Resize(texts.Len)
			for i := range texts.Len {
				var err error
				if as.Kind == column.Date {
					want.Ints[i], err = p.parseDate(texts.Bytes(i))
				} else {
					err = p.parseAny(want, i, bytes.TrimSpace(texts.Bytes(i)))
				}
				if got.IsNull(i) != (err != nil) || err == nil && column.Compare(got, i, want, i) != 0 {
					t.Fatalf("%q as %s with the mark %q: the lenient reader gives another value, or %v", texts.Bytes(i), as, mark, err)
				}
			}
		}
	}
}
