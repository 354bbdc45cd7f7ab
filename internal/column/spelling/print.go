package spelling

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// A Printer spells values as DuckDB casts them to text. It is not safe for
// concurrent use.
type Printer struct {
	// ISO spells timestamps as ISO 8601 does, with a T and an offset of hours and
	// minutes, which is what other programs expect of a file.
	ISO bool

	zone *Zone
}

// NewPrinter returns a printer that shows instants in a location. Nil means UTC.
func NewPrinter(location *time.Location) *Printer { return &Printer{zone: NewZone(location)} }

// Print fills dst, a String that owns its Data, with the text of src's values.
func (p *Printer) Print(dst, src *column.Vector) {
	dst.Resize(src.Len)
	dst.Nulls = append(dst.Nulls, src.Nulls...)
	data, done := dst.Data[:0], 0
	switch t := src.Type; {
	case t.Kind == column.Int && t.Form == column.Plain:
		data, done = scan.Digits(data, dst.Bounds, src.Ints[:src.Len])
	case t.Kind == column.Decimal && t.Scale > 0 && t.Scale < 8:
		data, done = scan.Digits(data, dst.Bounds, src.Ints[:leadingNarrow(src)])
		done = insertPoints(data, dst.Bounds, src.Ints[:done], uint(t.Scale))
	}
	for i, null := range src.Nulls[:min(done, len(src.Nulls))] {
		if null {
			dst.Bounds[2*i] = dst.Bounds[2*i+1]
		}
	}
	for i := done; i < src.Len; i++ {
		dst.Bounds[2*i] = uint32(len(data))
		if !src.IsNull(i) {
			data = p.Append(data, src, i)
		}
		dst.Bounds[2*i+1] = uint32(len(data))
	}
	dst.Data = data
}

// leadingNarrow returns how many of the first decimals fit in 64 bits.
func leadingNarrow(v *column.Vector) int {
	if v.Type.HasHigh() {
		for i, high := range v.High[:v.Len] {
			if high != v.Ints[i]>>63 {
				return i
			}
		}
	}
	return v.Len
}

// insertPoints makes decimals with fewer than eight places of what [scan.Digits] has
// spelled. It returns how many came before one that has no room for its point.
func insertPoints(data []byte, bounds []uint32, numbers []int64, scale uint) (done int) {
	point := (56 - 8*scale) & 63
	units, places := ^uint64(0)<<point, ^uint64(0)<<point<<8
	for i, n := range numbers {
		text, ends := (*[scan.DigitsRoom]byte)(data[scan.DigitsRoom*i:]), (*[2]uint32)(bounds[2*i:])
		if ends[1]-ends[0] == scan.DigitsRoom {
			return i
		}
		first, last := binary.LittleEndian.Uint64(text[:]), binary.LittleEndian.Uint64(text[8:])
		last += ('0' - '-') * (^last >> 4 & ones & units) // from the units on, padding becomes zeros
		binary.LittleEndian.PutUint64(text[:], first>>8|last<<56)
		binary.LittleEndian.PutUint64(text[8:], last&^places>>8|'.'<<point|last&places)
		ends[0] = min(ends[0], ends[1]-uint32(scale)-1+uint32(n>>63)) - 1
	}
	return len(numbers)
}

// Append appends value i of v, which is not null.
func (p *Printer) Append(dst []byte, v *column.Vector, i int) []byte {
	switch t := v.Type; t.Kind {
	case column.Bool:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case column.Int:
		return appendInt(dst, v.Ints[i], t.Form)
	case column.Float:
		return appendFloat(dst, v.Floats[i], t.Form)
	case column.Decimal:
		return appendDecimal(dst, v.Int128(i), t.Scale)
	case column.Date:
		return p.appendDate(dst, v.Ints[i])
	case column.Timestamp:
		return p.appendTimestamp(dst, v, i)
	case column.String, column.JSON:
		return append(dst, v.Bytes(i)...)
	case column.Bytes:
		return appendEscaped(dst, v.Bytes(i))
	}
	return p.appendNested(dst, v, i)
}

// eightDigits spreads n, which is below 10^8, over the bytes of a word.
func eightDigits(n uint64) uint64 {
	upper := uint32(n) / 1e4
	return uint64(fourDigits[upper]) | uint64(fourDigits[uint32(n)-1e4*upper])<<32
}

// appendPadded appends n with leading zeros up to a width of at least one.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if n >= 1e8 || width > 8 {
		dst = appendPadded(dst, n/1e8, max(width-8, 1))
		n, width = n%1e8, 8
	}
	digits := eightDigits(n)
	skipped := min(bits.TrailingZeros64(digits)>>3, 8-width)
	dst = binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(8*skipped&63))
	return dst[:len(dst)-skipped]
}

// AppendInt appends a plain integer.
func AppendInt(dst []byte, n int64) []byte {
	if at := len(dst); uint64(n) < 1e8 && at+8 <= cap(dst) {
		digits := eightDigits(uint64(n))
		skipped := bits.TrailingZeros64(digits|1<<56) & 56
		binary.LittleEndian.PutUint64(dst[at:at+8], (digits|zeros)>>skipped)
		return dst[:at+8-skipped>>3]
	}
	if n < 0 {
		return appendPadded(append(dst, '-'), -uint64(n), 1)
	}
	return appendPadded(dst, uint64(n), 1)
}

// fourDigits spreads each number over four bytes.
var fourDigits [1e4]uint32

func init() {
	for n := range fourDigits {
		fourDigits[n] = uint32(twoDigits(uint64(n/100))|twoDigits(uint64(n%100))<<16) &^ 0x30303030
	}
}

func appendInt(dst []byte, n int64, form column.Form) []byte {
	switch form {
	case column.TimeOfDay, column.Millis:
		return appendClock(dst, n*1e3)
	case column.NanosOfDay:
		return appendClock(dst, n)
	case column.Uint64:
		return appendPadded(dst, uint64(n), 1)
	}
	return AppendInt(dst, n)
}

func appendDecimal(dst []byte, value column.Int128, scale int) []byte {
	if value.High < 0 {
		dst, value = append(dst, '-'), value.Neg()
	}
	high, low := uint64(value.High), value.Low
	if high == 0 && scale > 0 && scale <= 19 {
		dst = append(appendPadded(dst, low/powersOfTen[scale], 1), '.')
		return appendPadded(dst, low%powersOfTen[scale], scale)
	}
	if high == 0 {
		dst = appendPadded(dst, low, scale+1)
	} else {
		upper, lower := bits.Div64(high, low, 1e19)
		dst = appendPadded(appendPadded(dst, upper, max(scale+1-19, 1)), lower, 19)
	}
	if scale > 0 {
		dst = slices.Insert(dst, len(dst)-scale, '.')
	}
	return dst
}

func (p *Printer) appendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	era := ""
	if year < 0 && p.ISO {
		dst, year = append(dst, '-'), -year
	} else if year <= 0 && !p.ISO {
		year, era = 1-year, " (BC)"
	}
	if year > 9999 {
		dst, year = appendPadded(dst, uint64(year/10000), 1), year%10000
	}
	y := uint64(year)
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(y/100)|twoDigits(y%100)<<16|'-'<<32|twoDigits(uint64(month))<<40|'-'<<56)
	if dst = binary.LittleEndian.AppendUint16(dst, uint16(twoDigits(uint64(day)))); era != "" {
		dst = append(dst, era...)
	}
	return dst
}

// twoDigits spells a number below 100 in the two low bytes of a word.
func twoDigits(n uint64) uint64 {
	tens := n * 103 >> 10
	return tens | (n-10*tens)<<8 | 0x3030
}

// appendClock appends nanoseconds from midnight, with no zeros at the end of a fraction.
func appendClock(dst []byte, nanos int64) []byte {
	second, fraction := uint64(nanos)/1e9, uint64(nanos)%1e9
	dst = binary.LittleEndian.AppendUint64(dst, twoDigits(second/3600%100)|':'<<16|twoDigits(second/60%60)<<24|':'<<40|twoDigits(second%60)<<48)
	if fraction == 0 {
		return dst
	}
	digits := eightDigits(fraction % 1e8)
	dst = binary.LittleEndian.AppendUint64(append(dst, '.', '0'+byte(fraction/1e8)), digits|zeros)
	return dst[:len(dst)-bits.LeadingZeros64(digits)/8]
}

func (p *Printer) appendTimestamp(dst []byte, v *column.Vector, i int) []byte {
	var offset, nanos int64
	if !v.Type.Zoneless {
		// Few readers take an offset with seconds, as old local times have.
		offset = p.zone.Offset(v.Ints[i]) / 60e6
	}
	if v.Type.Form == column.Nanos {
		nanos = v.High[i]
	}
	days, micros := floorDivide(v.Ints[i]+offset*60e6, microsPerDay)
	separator, sign := byte(' '), byte('+')
	if p.ISO {
		separator = 'T'
	}
	dst = appendClock(append(p.appendDate(dst, days), separator), micros*1e3+nanos)
	if v.Type.Zoneless {
		return dst
	}
	if offset < 0 {
		sign, offset = '-', -offset
	}
	hours, minutes := twoDigits(uint64(offset)/60), twoDigits(uint64(offset)%60)
	if dst = append(dst, sign, byte(hours), byte(hours>>8)); p.ISO || offset%60 != 0 {
		dst = append(dst, ':', byte(minutes), byte(minutes>>8))
	}
	return dst
}

func appendEscaped(dst, value []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range value {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func appendUnescaped(dst, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+3 < len(text) && text[i+1] == 'x' {
			if decoded, err := hex.AppendDecode(dst, text[i+2:i+4]); err == nil {
				dst, i = decoded, i+3
				continue
			}
		}
		dst = append(dst, text[i])
	}
	return dst
}
