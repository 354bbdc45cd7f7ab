// Package spelling turns text into typed values, and values into text.
//
// Parsing takes two passes over a vector. The first reads the usual spelling of
// each type a word or a vector at a time, and notes the rows that it could not. The
// second gives those to a lenient reader, which takes any spelling that has one
// reading, and says why when there are none or two.
package spelling

import (
	"bytes"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/scan"
)

// Options settle the spellings that have more than one reading.
type Options struct {
	// Zone is that of times with no offset. Nil means UTC.
	Zone *time.Location

	// Decimal is the decimal separator: '.', ',' or 0 if the user did not say.
	Decimal byte

	// DateFormat and TimestampFormat are strptime formats. Text that does not
	// match them may still be ISO 8601.
	DateFormat, TimestampFormat string
}

// Check reports an option that cannot be used.
func (o Options) Check() error {
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return errors.New(`decimal must be "." or ","`)
	}
	return errors.Join(CheckFormat(o.DateFormat), CheckFormat(o.TimestampFormat))
}

// A Failure says why a row has no value.
type Failure struct {
	Row int
	Err error
}

// Within puts the name of a column or a field before the reasons of its failures.
func Within(name string, failures []Failure) {
	for i, f := range failures {
		failures[i].Err = fmt.Errorf("%s: %w", name, f.Err)
	}
}

// A Parser reads text. It is not safe for concurrent use.
type Parser struct {
	// BlankIsNull makes text that is empty or all spaces a null, not a failure,
	// for types other than text.
	BlankIsNull bool

	// Terse spares failures a message of their own, for a caller that shows none.
	Terse bool

	options      Options
	zone         *Zone
	dates, times *Layout // nil without a format
	named        map[string]*Zone
	known        *knownDates // or nil
	datesRead    int         // until there is that
	unusual      []uint32
	numbers      []scan.Number
	digits       []byte
}

// NewParser returns a parser.
func NewParser(o Options) *Parser {
	p := &Parser{options: o, zone: NewZone(o.Zone)}
	if o.DateFormat != "" {
		p.dates = NewLayout(o.DateFormat, nil)
	}
	if o.TimestampFormat != "" {
		p.times = NewLayout(o.TimestampFormat, o.Zone)
	}
	return p
}

// Parse fills dst, whose type is not nested and whose form is plain, with the
// values that src spells. A row that has none is null, and is appended to
// failures. A String or JSON shares src's Data.
func (p *Parser) Parse(dst, src *column.Vector, failures []Failure) []Failure {
	dst.Resize(src.Len)
	dst.Nulls = append(dst.Nulls, src.Nulls...)
	if dst.Type.InData() {
		parseText(dst, src)
		return failures
	}
	p.unusual = p.parseUsual(dst, src, p.unusual[:0])
	for _, row := range p.unusual {
		i := int(row)
		if src.IsNull(i) {
			continue
		}
		text := bytes.TrimSpace(src.Bytes(i))
		if len(text) == 0 && p.BlankIsNull {
			dst.SetNull(i)
		} else if err := p.parseAny(dst, i, text); err != nil {
			dst.SetNull(i)
			if !p.Terse {
				err = &misfit{Excerpt(src.Bytes(i)), dst.Type, err}
			}
			failures = append(failures, Failure{i, err})
		}
	}
	return failures
}

func (p *Parser) parseAny(dst *column.Vector, i int, text []byte) (err error) {
	switch t := dst.Type; t.Kind {
	case column.Bool:
		dst.Ints[i], err = parseBool(text)
	case column.Int:
		dst.Ints[i], err = p.parseInt(text)
	case column.Float:
		dst.Floats[i], err = p.parseFloat(text)
	case column.Decimal:
		var value column.Int128
		value, err = p.parseDecimal(text, t.Precision, t.Scale)
		dst.SetInt128(i, value)
	case column.Date:
		dst.Ints[i], err = p.recallDate(text)
	case column.Timestamp:
		dst.Ints[i], err = p.parseTimestamp(text, t.Zoneless)
	default:
		err = errUnreadable
	}
	return err
}

// errUnreadable is the cause that needs no more words.
var errUnreadable = errors.New("unreadable")

// A misfit puts off making its message, which may never be wanted.
type misfit struct {
	text  string
	as    *column.Type
	cause error
}

func (m *misfit) Error() string {
	message := fmt.Sprintf("cannot read %q as %s", m.text, m.as)
	if errors.Is(m.cause, errUnreadable) {
		return message
	}
	return message + ": " + m.cause.Error()
}

// Excerpt returns as much of text as a message should show.
func Excerpt(text []byte) string {
	const most = 60
	if len(text) > most {
		return string(bytes.ToValidUTF8(text[:most], nil)) + "..."
	}
	return string(text)
}

// CheckUTF8 appends a failure for each value of a file's text that is not UTF-8.
func CheckUTF8(text *column.Vector, failures []Failure) []Failure {
	for i := range text.Len {
		if !utf8.Valid(text.Bytes(i)) {
			failures = append(failures, Failure{i, fmt.Errorf("%q is not UTF-8: set encoding, such as windows-1252", Excerpt(text.Bytes(i)))})
		}
	}
	return failures
}

var boolWords = map[string]int64{"true": 1, "t": 1, "yes": 1, "y": 1, "1": 1, "false": 0, "f": 0, "no": 0, "n": 0, "0": 0}

func parseBool(text []byte) (int64, error) {
	var buffer [16]byte
	if value, ok := boolWords[string(lower(&buffer, text))]; ok {
		return value, nil
	}
	return 0, errUnreadable
}

// lower returns a short word in lower case, and nothing for a long one.
func lower(buffer *[16]byte, word []byte) []byte {
	if len(word) > len(buffer) {
		return nil
	}
	for i, c := range word {
		if buffer[i] = c; isLetter(c) {
			buffer[i] |= 0x20
		}
	}
	return buffer[:len(word)]
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }

// parseText shares strings, and undoes the \xNN with which bytes are written.
func parseText(dst, src *column.Vector) {
	if dst.Type.Kind != column.Bytes {
		dst.Data = src.Data
		copy(dst.Bounds, src.Bounds)
		return
	}
	dst.Data = dst.Data[:0]
	for i := range src.Len {
		dst.Bounds[2*i] = uint32(len(dst.Data))
		dst.Data = appendUnescaped(dst.Data, src.Bytes(i))
		dst.Bounds[2*i+1] = uint32(len(dst.Data))
	}
}
