package typed

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

// A valueConversion sets value i of dst from that of src, which is not null.
type valueConversion func(dst, src *column.Vector, i int) error

// scalarConversion returns nil if the types clash.
func scalarConversion(have, want *column.Type, zone *time.Location) valueConversion {
	switch {
	case isExact(have) && isExact(want):
		return rescale
	case isExact(have) && want.Kind == column.Float && want.Form == column.Plain:
		return exactToFloat
	case have.IsTimeOfDay() && want.IsTimeOfDay() && want.Form != column.Millis:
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

func isExact(t *column.Type) bool {
	return t.Kind == column.Decimal || t.Kind == column.Int && !t.IsTimeOfDay()
}

// Digits returns an int or a decimal without its point.
func Digits(v *column.Vector, i int) column.Int128 {
	if v.Type.Form == column.Uint64 {
		return column.Int128{Low: uint64(v.Ints[i])}
	}
	return v.Int128(i)
}

var intRanges = [...][2]int64{
	column.Int8: {math.MinInt8, math.MaxInt8}, column.Uint8: {0, math.MaxUint8},
	column.Int16: {math.MinInt16, math.MaxInt16}, column.Uint16: {0, math.MaxUint16},
	column.Int32: {math.MinInt32, math.MaxInt32}, column.Uint32: {0, math.MaxUint32},
}

func holds(t *column.Type, n column.Int128) bool {
	switch t.Form {
	case column.Plain:
		return t.Holds(n)
	case column.Uint64:
		return n.High == 0
	}
	return n.IsInt64() && intRanges[t.Form][0] <= int64(n.Low) && int64(n.Low) <= intRanges[t.Form][1]
}

// rescale converts among ints and decimals, and never rounds.
func rescale(dst, src *column.Vector, i int) error {
	places, digits := dst.Type.Scale-src.Type.Scale, Digits(src, i)
	n, fits := digits.Shift(places)
	if places < 0 {
		back, _ := n.Shift(-places)
		fits = back == digits
	}
	if !fits || !holds(dst.Type, n) {
		return fmt.Errorf("%s does not fit %s", spelling.NewPrinter(nil).Append(nil, src, i), Describe(dst.Type))
	}
	dst.SetInt128(i, n)
	return nil
}

func exactToFloat(dst, src *column.Vector, i int) error {
	dst.Floats[i] = Digits(src, i).Float(src.Type.Scale)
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

func toTimestamp(have, want *column.Type, location *time.Location) valueConversion {
	fromClock, zone := have.Zoneless || have.Kind == column.Date, spelling.NewZone(location)
	return func(dst, src *column.Vector, i int) error {
		micros := src.Ints[i]
		if have.Kind == column.Date {
			if micros *= MicrosPerDay; micros/MicrosPerDay != src.Ints[i] {
				return fmt.Errorf("day %d is too far off for a timestamp", src.Ints[i])
			}
		}
		switch {
		case fromClock == want.Zoneless || location == time.UTC:
		case fromClock:
			micros = zone.Instant(micros)
		default:
			micros += zone.Offset(micros)
		}
		if dst.Ints[i] = micros; want.HasHigh() {
			if dst.High[i] = 0; have.HasHigh() {
				dst.High[i] = src.High[i]
			}
		}
		return nil
	}
}

func textToJSON(dst, src *column.Vector, i int) error {
	if !json.Valid(src.Bytes(i)) {
		return fmt.Errorf("%.50q is not JSON", src.Bytes(i))
	}
	dst.Data = src.Data
	copy(dst.Bounds[2*i:], src.Bounds[2*i:2*i+2])
	return nil
}
