package spelling

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"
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
	text, n.negative = cutSign(text)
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

// scaled returns the number times 10^scale in 128 bits, if that is whole and has
// at most the given number of digits.
func (n number) scaled(precision, scale int) (high, low uint64, err error) {
	digits := bytes.TrimRight(n.digits, "0")
	padding := n.exponent + scale + len(n.digits) - len(digits)
	switch digits = bytes.TrimLeft(digits, "0"); {
	case len(digits) == 0:
		return 0, 0, nil
	case padding < 0 && scale == 0:
		return 0, 0, errFraction
	case padding < 0:
		return 0, 0, errPlaces
	case len(digits)+padding > precision:
		return 0, 0, errRange
	}
	for i := range len(digits) + padding {
		var digit, over, carry uint64
		if i < len(digits) {
			digit = uint64(digits[i] - '0')
		}
		over, low = bits.Mul64(low, 10)
		low, carry = bits.Add64(low, digit, 0)
		high = high*10 + over + carry
	}
	if n.negative {
		high, low = negate(high, low)
	}
	return high, low, nil
}

func negate(high, low uint64) (uint64, uint64) {
	low, borrow := bits.Sub64(0, low, 0)
	return -high - borrow, low
}

func (p *Parser) parseDecimal(text []byte, precision, scale int) (high, low int64, err error) {
	n, err := p.readNumber(text)
	if err != nil {
		return 0, 0, err
	}
	h, l, err := n.scaled(precision, scale)
	return int64(h), int64(l), err
}

func (p *Parser) parseInt(text []byte) (int64, error) {
	// Where an int is expected, 1.000 is as likely a thousand as one.
	if bare, _ := cutSign(text); p.options.Decimal == 0 && mayMarkThousands(bare, bytes.IndexByte(bare, '.')) {
		return 0, errTwoMarks
	}
	high, low, err := p.parseDecimal(text, 19, 0)
	if err == nil && high != low>>63 {
		return 0, errRange
	}
	return low, err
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

// isPlainFloat keeps hexadecimal, which only Go would read, from strconv.
func isPlainFloat(text []byte) bool {
	return len(text) > 3 && text[1]|0x20 != 'x' && text[2]|0x20 != 'x'
}
