package spelling

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
)

var (
	errRange    = errors.New("it is out of range")
	errFraction = errors.New("it is not a whole number")
	errPlaces   = errors.New("it has more decimal places than the type")
	errTwoMarks = errors.New(`its separator may mark thousands or decimals: set decimal to "." or ","`)
)

// A number is digits times a power of ten.
type number struct {
	negative bool
	digits   []byte
	exponent int
}

// decimalMark returns the byte that separates decimals in text, which has no sign.
func (p *Parser) decimalMark(text []byte) (byte, error) {
	comma, point := bytes.LastIndexByte(text, ','), bytes.LastIndexByte(text, '.')
	switch {
	case p.options.Decimal != 0:
		return p.options.Decimal, nil
	case comma < 0 && point != bytes.IndexByte(text, '.'):
		return ',', nil
	case comma < 0 || point > comma || comma != bytes.IndexByte(text, ','):
		return '.', nil
	case mayMarkThousands(text, comma):
		return 0, errTwoMarks
	}
	return ',', nil
}

// mayMarkThousands reports whether text is like 1,234, with its mark at the given index.
func mayMarkThousands(text []byte, mark int) bool {
	return mark >= 1 && mark <= 3 && len(text) == mark+4 && text[0] != '0' &&
		countDigits(text) == mark && countDigits(text[mark+1:]) == 3
}

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func cutSign(text []byte) (rest []byte, negative bool) {
	switch sign, size := utf8.DecodeRune(text); sign {
	case '-', '−':
		return text[size:], true
	case '+':
		return text[size:], false
	}
	return text, false
}

// readNumber takes a sign, digits that may be grouped, a fraction and an exponent.
func (p *Parser) readNumber(text []byte) (n number, err error) {
	if text, n.negative = cutSign(text); len(text) == 0 || isLetter(text[0]) {
		return n, errUnreadable
	}
	mark, err := p.decimalMark(text)
	if err != nil {
		return n, err
	}
	n.digits, text = appendGroups(p.digits[:0], text, mark)
	if len(text) > 0 && text[0] == mark {
		places := countDigits(text[1:])
		n.digits, n.exponent, text = append(n.digits, text[1:1+places]...), -places, text[1+places:]
	}
	if p.digits = n.digits; len(n.digits) == 0 {
		return n, errUnreadable
	}
	if len(text) > 0 {
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 32)
		if text[0]|0x20 != 'e' || err != nil {
			return n, errUnreadable
		}
		n.exponent += int(exponent)
	}
	return n, nil
}

// appendGroups appends the digits before the decimal mark, and returns the rest.
// It stops at the first separator unless they group thousands, or lakhs.
func appendGroups(dst, text []byte, mark byte) (digits, rest []byte) {
	first := countDigits(text)
	dst, text = append(dst, text[:first]...), text[first:]
	separator, size := utf8.DecodeRune(text)
	if first == 0 || first > 3 || dst[0] == '0' || separator == rune(mark) || !bytes.ContainsRune([]byte(",._'’ \u00a0\u2009\u202f"), separator) {
		return dst, text
	}
	group := 0
	for rest = text; bytes.HasPrefix(rest, text[:size]); rest = rest[size+group:] {
		if group = countDigits(rest[size:]); group != 3 && (group != 2 || separator != ',') {
			break
		}
		dst = append(dst, rest[size:size+group]...)
	}
	if group != 3 {
		return dst[:first], text
	}
	return dst, rest
}

// scaled returns the number times 10^scale, if that is whole and has
// at most the given number of digits.
func (n number) scaled(precision, scale int) (value column.Int128, err error) {
	digits := bytes.TrimRight(n.digits, "0")
	padding := n.exponent + scale + len(n.digits) - len(digits)
	switch digits = bytes.TrimLeft(digits, "0"); {
	case len(digits) == 0:
		return value, nil
	case padding < 0 && scale == 0:
		return value, errFraction
	case padding < 0:
		return value, errPlaces
	case len(digits)+padding > precision:
		return value, errRange
	}
	for chunk := range slices.Chunk(digits, column.NarrowDigits) {
		var part int64
		for _, digit := range chunk {
			part = 10*part + int64(digit-'0')
		}
		value, _ = value.Shift(len(chunk))
		value, _ = value.Add(column.Widen(part))
	}
	if value, _ = value.Shift(padding); n.negative {
		value = value.Neg()
	}
	return value, nil
}

func (p *Parser) parseDecimal(text []byte, precision, scale int) (column.Int128, error) {
	n, err := p.readNumber(text)
	if err != nil {
		return column.Int128{}, err
	}
	return n.scaled(precision, scale)
}

func (p *Parser) parseInt(text []byte) (int64, error) {
	// Where an int is expected, 1.000 is as likely a thousand as one.
	if bare, _ := cutSign(text); p.options.Decimal == 0 && mayMarkThousands(bare, bytes.IndexByte(bare, '.')) {
		return 0, errTwoMarks
	}
	value, err := p.parseDecimal(text, 19, 0)
	if err == nil && !value.IsInt64() {
		return 0, errRange
	}
	return int64(value.Low), err
}

func (p *Parser) parseFloat(text []byte) (float64, error) {
	if p.options.Decimal != ',' && isPlainFloat(text) {
		if f, err := strconv.ParseFloat(string(text), 64); err == nil {
			return f, nil
		}
	}
	var buffer [16]byte
	bare, negative := cutSign(text)
	f := math.Inf(1)
	switch string(lower(&buffer, bare)) {
	case "nan":
		return math.NaN(), nil
	case "inf", "infinity":
	default:
		n, err := p.readNumber(text)
		if err != nil {
			return 0, err
		}
		p.digits = strconv.AppendInt(append(n.digits, 'e'), int64(n.exponent), 10)
		if f, err = strconv.ParseFloat(string(p.digits), 64); err != nil {
			return 0, errRange
		}
	}
	if negative {
		f = -f
	}
	return f, nil
}

// isPlainFloat keeps from strconv hexadecimal, which only Go would read, and words,
// at which it is slow to fail.
func isPlainFloat(text []byte) bool {
	return len(text) > 3 && !isLetter(text[0]) && text[1]|0x20 != 'x' && text[2]|0x20 != 'x'
}
