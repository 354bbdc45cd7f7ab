package spelling

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

const (
	ones  = 0x0101010101010101
	zeros = '0' * ones

	// reach is how many bytes from a value's start the word readers may load.
	reach = 40
)

// The tables go up to 10^19, and are longer to spare a check of the index.
// The second half of floatPowers is negative.
var powersOfTen, floatPowers = func() (powers [32]uint64, floats [2][32]float64) {
	for i, power := 0, uint64(1); i <= 19; i, power = i+1, 10*power {
		powers[i], floats[0][i], floats[1][i] = power, float64(power), -float64(power)
	}
	return powers, floats
}()

// parseUsual reads the values that are spelled in the usual way, and appends the
// other rows to unusual.
func (p *Parser) parseUsual(dst, src *column.Vector, unusual []uint32) []uint32 {
	text := window{data: src.Data[:cap(src.Data)], bounds: src.Bounds[:2*src.Len]}
	points := decimalMarks{cmp.Or(p.options.Decimal, '.'), cmp.Or(p.options.Decimal, ',')}
	switch kind := dst.Type.Kind; {
	case kind == column.Bool:
		return text.bools(dst.Ints, unusual)
	case kind == column.Int && scan.SomeAreLonger(text.bounds, 16):
		return text.ints(dst.Ints, points.usual, p.parseVectors(dst, src, points.usual, unusual))
	case kind == column.Int:
		return text.ints(dst.Ints, points.usual, notNull(src, scan.Integers(dst.Ints, src.Data, text.bounds, unusual)))
	case kind == column.Float:
		return text.floats(dst.Floats, points, p.parseVectors(dst, src, points.usual, unusual))
	case kind == column.Decimal:
		return text.decimals(dst, points, p.parseVectors(dst, src, points.usual, unusual))
	case kind == column.Date && p.dates == nil:
		return text.dates(dst.Ints, unusual)
	case kind == column.Timestamp && p.times == nil:
		return p.timestamps(&text, dst.Ints, p.zoneFor(dst.Type.Zoneless), unusual)
	}
	for i := range uint32(src.Len) {
		unusual = append(unusual, i)
	}
	return unusual
}

// parseVectors reads the numbers that vector code can, and returns the other rows
// in the memory of rest.
func (p *Parser) parseVectors(dst, src *column.Vector, point byte, rest []uint32) []uint32 {
	p.numbers = scan.Numbers(p.numbers, src.Data, src.Bounds[:2*src.Len], point)
	rest = slices.Grow(rest, src.Len)[:src.Len]
	var count int
	switch t := dst.Type; t.Kind {
	case column.Int:
		count = toInts(dst.Ints, p.numbers, rest)
	case column.Float:
		count = toFloats(dst.Floats, p.numbers, rest)
	default:
		count = toDecimals(dst.Ints, p.numbers, rest, uint(min(t.Precision, column.NarrowDigits)), uint(t.Scale))
	}
	for i := len(p.numbers); i < src.Len; i, count = i+1, count+1 {
		rest[count] = uint32(i)
	}
	return notNull(src, rest[:count])
}

// notNull drops the rows that are null, which in a sparse column are most.
func notNull(v *column.Vector, rows []uint32) []uint32 {
	if len(v.Nulls) == 0 {
		return rows
	}
	count := 0
	for _, row := range rows {
		if rows[count] = row; !v.Nulls[row] {
			count++
		}
	}
	return rows[:count]
}

func toInts(dst []int64, numbers []scan.Number, rest []uint32) (count int) {
	dst = dst[:len(numbers)]
	for i, n := range numbers {
		if dst[i] = signed(n.Digits, uint(n.Negative)); n.Other || n.Places > 0 || n.Digits > math.MaxInt64 {
			rest[count] = uint32(i)
			count++
		}
	}
	return count
}

func toFloats(dst []float64, numbers []scan.Number, rest []uint32) (count int) {
	dst = dst[:len(numbers)]
	for i, n := range numbers {
		if dst[i] = quotient(n.Digits, uint(n.Places), uint(n.Negative)); n.Other {
			rest[count] = uint32(i)
			count++
		} else if n.Digits > exactInFloat {
			dst[i] = longQuotient(n.Digits, uint(n.Places), uint(n.Negative))
		}
	}
	return count
}

// A window shows each value with the bytes after it, so that whole words can be loaded.
type window struct {
	data   []byte
	bounds []uint32
	spare  [reach]byte
}

func (w *window) at(i int) (text *[reach]byte, length uint) {
	start, end := uint(w.bounds[2*i]), uint(w.bounds[2*i+1])
	if start+reach <= uint(len(w.data)) {
		return (*[reach]byte)(w.data[start:]), end - start
	}
	copy(w.spare[:], w.data[start:])
	return &w.spare, end - start
}

func word(text *[reach]byte, at uint) uint64 { return binary.LittleEndian.Uint64(text[at&31:]) }

// digitsOf returns the first n bytes of w, from 1 to 8, as digits with leading zeros.
func digitsOf(w uint64, n uint) uint64 { return (w ^ zeros) << ((64 - 8*n) & 63) }

// overNine has the top bit set in the lowest byte that is no digit, and in none below it.
func overNine(digits uint64) uint64 { return (digits + 0x76*ones | digits) & (0x80 * ones) }

// valueOf adds up eight digits, of which the lowest byte is the most significant.
func valueOf(digits uint64) uint64 {
	digits = digits * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
	digits = digits * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
	return digits * (1 + 10000<<32) >> 32
}

// run reads n digits, from 1 to 20. Twenty may overflow.
func run(text *[reach]byte, at, n uint) (value uint64, ok bool) {
	first := (n-1)&7 + 1
	digits := digitsOf(word(text, at), first)
	value, bad := valueOf(digits), overNine(digits)
	for done := first; done < n; done += 8 {
		digits = word(text, at+done) ^ zeros
		value, bad = value*1e8+valueOf(digits), bad|overNine(digits)
	}
	return value, bad == 0
}

// minus returns 1 if text starts with a minus sign, and else 0, with no branch.
func minus(text *[reach]byte) uint { return (uint(text[0]^'-') - 1) >> 63 }

func signed(value uint64, minus uint) int64 { return int64(value ^ -uint64(minus) + uint64(minus)) }

// ints, floats and decimals read the given rows, and keep those that they cannot.
func (w *window) ints(dst []int64, point byte, rows []uint32) []uint32 {
	unusual := rows[:0]
	for _, row := range rows {
		i := int(row)
		text, n := w.at(i)
		if n-3 < 19 && text[n-2] == point && text[n-1] == '0' {
			n -= 2 // as pandas writes a column that has nulls
		}
		if digits := digitsOf(word(text, 0), n); n-1 < 8 && overNine(digits) == 0 {
			dst[i] = int64(valueOf(digits))
			continue
		}
		if sign := minus(text); n-sign-1 < 19 {
			if value, ok := run(text, sign, n-sign); ok && value <= math.MaxInt64 {
				dst[i] = signed(value, sign)
				continue
			}
		}
		unusual = append(unusual, uint32(i))
	}
	return unusual
}

// decimalMarks are what may stand before decimal places. The other mark may not stand
// before three, where it could mark thousands.
type decimalMarks struct{ usual, other byte }

func (m decimalMarks) accept(mark byte, places uint) bool {
	return mark == m.usual || mark == m.other && places != 3
}

// fixedPoint reads n bytes of digits that may have a point inside them. It
// returns the digits, at most 19, and how many follow the point.
func fixedPoint(text *[reach]byte, at, n uint, points decimalMarks) (value uint64, places uint, ok bool) {
	w := word(text, at)
	whole := uint(bits.TrailingZeros64(overNine(w^zeros))) >> 3
	if n-2 < 7 && whole-1 < n-1 {
		below := uint64(1)<<(8*whole&63) - 1
		digits := digitsOf(w&below|w>>8&^below, n-1)
		return valueOf(digits), n - 1 - whole, overNine(digits) == 0 && points.accept(byte(w>>(8*whole&63)), n-1-whole)
	}
	if n-1 >= 20 {
		return 0, 0, false
	}
	for whole < n && isDigit(text[at+whole]) {
		whole++
	}
	if whole >= n {
		value, ok = run(text, at, n)
		return value, 0, ok && n < 20
	}
	if places = n - 1 - whole; whole == 0 || places == 0 || !points.accept(text[at+whole], places) {
		return 0, 0, false
	}
	value, _ = run(text, at, whole)
	fraction, ok := run(text, at+whole+1, places)
	return value*powersOfTen[places] + fraction, places, ok
}

// cutExponent returns how many of n bytes come before an exponent of one or two digits. Without one, it is all.
func cutExponent(text *[reach]byte, n uint) (before uint, exponent int) {
	if n-4 > reach-4 || !isDigit(text[n-1]) {
		return n, 0
	}
	at, exponent := n-2, int(text[n-1]-'0')
	if isDigit(text[at]) {
		at, exponent = at-1, exponent+10*int(text[at]-'0')
	}
	switch text[at] {
	case '-':
		at, exponent = at-1, -exponent
	case '+':
		at--
	}
	if text[at]|0x20 != 'e' {
		return n, 0
	}
	return at, exponent
}

func (w *window) floats(dst []float64, points decimalMarks, rows []uint32) []uint32 {
	unusual := rows[:0]
	for _, row := range rows {
		i := int(row)
		text, n := w.at(i)
		sign := minus(text)
		n, exponent := cutExponent(text, n)
		value, places, ok := fixedPoint(text, sign, n-sign, points)
		switch exponent -= int(places); {
		case !ok || exponent < -greatestPower || exponent > greatestPower:
			unusual = append(unusual, uint32(i))
		case exponent > 0:
			dst[i] = longProduct(value, uint(exponent), sign)
		case value > exactInFloat || exponent < -19:
			dst[i] = longQuotient(value, uint(-exponent), sign)
		default:
			dst[i] = quotient(value, uint(-exponent), sign)
		}
	}
	return unusual
}

// boolLetters has 1 more than the value of each word of one byte, and 0 for other bytes.
var boolLetters = [256]uint8{'1': 2, 't': 2, 'T': 2, 'y': 2, 'Y': 2, '0': 1, 'f': 1, 'F': 1, 'n': 1, 'N': 1}

// bools reads true and false in any case, and the words of one byte.
func (w *window) bools(dst []int64, unusual []uint32) []uint32 {
	const isTrue, isFalse, lowerCase = 0x65757274 << 32, 0x65736c6166 << 24, 0x20 * ones
	for i := range dst {
		text, n := w.at(i)
		if letter := boolLetters[text[0]]; n == 1 && letter > 0 {
			dst[i] = int64(letter - 1)
			continue
		}
		spelled := (word(text, 0) | lowerCase) << ((64 - 8*n) & 63)
		dst[i] = int64(^n & 1)
		if n-4 > 1 || spelled != [2]uint64{isTrue, isFalse}[n&1] {
			unusual = append(unusual, uint32(i))
		}
	}
	return unusual
}
