package typed

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A valueConversion sets value i of dst from that of src, which is not null.
type valueConversion func(dst, src *column.Vector, i int) error

// scalarConversion returns nil if the types clash.
func scalarConversion(have, want *column.Type, zone *time.Location) valueConversion {
	switch {
	case isExact(have) && isExact(want):
		return rescale(have, want)
	case isExact(have) && want.Kind == column.Float && want.Form == column.Plain:
		return exactToFloat
	case isTimeOfDay(have) && isTimeOfDay(want) && want.Form != column.Millis:
		return convertTimeOfDay
	case want.Kind == column.Timestamp && want.Form != column.Millis:
		if have.Kind == column.Date || have.Kind == column.Timestamp {
			return toTimestamp(have, want, zone)
		}
	case have.Kind == column.String && want.Kind == column.JSON:
		return textToJSON
	}
	return nil
}

func isTimeOfDay(t *column.Type) bool {
	return t.Kind == column.Int && (t.Form == column.Millis || t.Form == column.TimeOfDay || t.Form == column.NanosOfDay)
}

func isExact(t *column.Type) bool {
	return t.Kind == column.Decimal || t.Kind == column.Int && !isTimeOfDay(t)
}

// Digits returns an int or a decimal as 128 bits, without its point.
func Digits(v *column.Vector, i int) (high, low int64) {
	switch {
	case v.Type.HasHigh():
		return v.High[i], v.Ints[i]
	case v.Type.Form == column.Uint64:
		return 0, v.Ints[i]
	}
	return v.Ints[i] >> 63, v.Ints[i]
}

func toBig(high, low int64) *big.Int {
	n := big.NewInt(high)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(uint64(low)))
}

func fromBig(n *big.Int) (high, low int64) {
	upper, lower := new(big.Int).DivMod(n, toBig(1, 0), new(big.Int))
	return upper.Int64(), int64(lower.Uint64())
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// FormatDecimal spells 128 bits of digits with scale of them after the point.
func FormatDecimal(high, low int64, scale int) string {
	return new(big.Rat).SetFrac(toBig(high, low), powerOfTen(scale)).FloatString(scale)
}

var intRanges = map[column.Form][2]int64{
	column.Plain: {math.MinInt64, math.MaxInt64},
	column.Int8:  {math.MinInt8, math.MaxInt8}, column.Uint8: {0, math.MaxUint8},
	column.Int16: {math.MinInt16, math.MaxInt16}, column.Uint16: {0, math.MaxUint16},
	column.Int32: {math.MinInt32, math.MaxInt32}, column.Uint32: {0, math.MaxUint32},
}

// digitRange returns the least and the greatest digits of an int or a decimal.
func digitRange(t *column.Type) (least, greatest *big.Int) {
	switch {
	case t.Kind == column.Decimal:
		greatest = powerOfTen(t.Precision)
		greatest.Sub(greatest, big.NewInt(1))
		return new(big.Int).Neg(greatest), greatest
	case t.Form == column.Uint64:
		return new(big.Int), toBig(0, -1)
	}
	return big.NewInt(intRanges[t.Form][0]), big.NewInt(intRanges[t.Form][1])
}

// rescale converts among ints and decimals, and never rounds.
func rescale(have, want *column.Type) valueConversion {
	up, down := powerOfTen(max(want.Scale-have.Scale, 0)), powerOfTen(max(have.Scale-want.Scale, 0))
	least, greatest := digitRange(want)
	leastHigh, leastLow := fromBig(least)
	greatestHigh, greatestLow := fromBig(greatest)
	oneMultiply, factor := want.Scale >= have.Scale && up.IsInt64(), up.Int64()
	return func(dst, src *column.Vector, i int) error {
		high, low := Digits(src, i)
		var fits bool
		if oneMultiply && high == low>>63 {
			upper, lower := bits.Mul64(uint64(low), uint64(factor))
			high, low = int64(upper)+high*factor, int64(lower)
			fits = !less128(high, low, leastHigh, leastLow) && !less128(greatestHigh, greatestLow, high, low)
		} else {
			n := toBig(high, low)
			n, rest := n.Mul(n, up).QuoRem(n, down, new(big.Int))
			fits = rest.Sign() == 0 && n.Cmp(least) >= 0 && n.Cmp(greatest) <= 0
			high, low = fromBig(n)
		}
		if !fits {
			high, low = Digits(src, i)
			return fmt.Errorf("%s does not fit %s", FormatDecimal(high, low, have.Scale), want)
		}
		if dst.Ints[i] = low; want.HasHigh() {
			dst.High[i] = high
		}
		return nil
	}
}

func less128(aHigh, aLow, bHigh, bLow int64) bool {
	return aHigh < bHigh || aHigh == bHigh && uint64(aLow) < uint64(bLow)
}

func exactToFloat(dst, src *column.Vector, i int) error {
	const exactDigits, exactScale = 1 << 53, 22 // within these one division rounds rightly
	high, low := Digits(src, i)
	if scale := src.Type.Scale; high == low>>63 && (scale == 0 || -exactDigits < low && low < exactDigits && scale <= exactScale) {
		dst.Floats[i] = float64(low) / math.Pow10(scale)
	} else {
		dst.Floats[i], _ = new(big.Rat).SetFrac(toBig(high, low), powerOfTen(scale)).Float64()
	}
	return nil
}

func convertTimeOfDay(dst, src *column.Vector, i int) error {
	switch dst.Ints[i] = src.Ints[i]; {
	case src.Type.Form == column.NanosOfDay:
		dst.Ints[i] /= 1000
	case dst.Type.Form == column.NanosOfDay:
		dst.Ints[i] *= 1000
	}
	return nil
}

// MicrosPerDay is the length of a day in UTC.
const MicrosPerDay = 86_400_000_000

func toTimestamp(have, want *column.Type, zone *time.Location) valueConversion {
	fromClock := have.Zoneless || have.Kind == column.Date
	return func(dst, src *column.Vector, i int) error {
		micros := src.Ints[i]
		if have.Kind == column.Date {
			if micros *= MicrosPerDay; micros/MicrosPerDay != src.Ints[i] {
				return fmt.Errorf("day %d is too far off for a timestamp", src.Ints[i])
			}
		}
		switch {
		case fromClock == want.Zoneless || zone == time.UTC:
		case fromClock:
			micros = clockToInstant(micros, zone)
		default:
			micros += offsetAt(micros, zone)
		}
		if dst.Ints[i] = micros; want.HasHigh() {
			if dst.High[i] = 0; have.HasHigh() {
				dst.High[i] = src.High[i]
			}
		}
		return nil
	}
}

func offsetAt(instant int64, zone *time.Location) int64 {
	_, seconds := time.UnixMicro(instant).In(zone).Zone()
	return int64(seconds) * 1e6
}

// clockToInstant settles clock changes as DuckDB does: a repeated reading is the
// later instant, and a skipped one has the offset from before the change.
func clockToInstant(clock int64, zone *time.Location) int64 {
	if after := offsetAt(clock+MicrosPerDay, zone); offsetAt(clock-after, zone) == after {
		return clock - after
	}
	return clock - offsetAt(clock-MicrosPerDay, zone)
}

func textToJSON(dst, src *column.Vector, i int) error {
	if !json.Valid(src.Bytes(i)) {
		return fmt.Errorf("%.50q is not JSON", src.Bytes(i))
	}
	dst.Data = src.Data
	copy(dst.Bounds[2*i:], src.Bounds[2*i:2*i+2])
	return nil
}
