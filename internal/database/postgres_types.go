package database

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
)

// The numbers of the built-in types, which never change.
const (
	oidBool        = 16
	oidBytea       = 17
	oidName        = 19
	oidInt8        = 20
	oidInt2        = 21
	oidInt4        = 23
	oidText        = 25
	oidJSON        = 114
	oidFloat4      = 700
	oidFloat8      = 701
	oidChar        = 1042
	oidVarchar     = 1043
	oidDate        = 1082
	oidTime        = 1083
	oidTimestamp   = 1114
	oidTimestampTZ = 1184
	oidNumeric     = 1700
	oidUUID        = 2950
	oidJSONB       = 3802
)

// aboutTypes gives three facts about each of some types: its name, the type of its
// elements or 0, and whether it or they are text under another name.
const aboutTypes = `select format_type(t.oid, null), coalesce(e.oid, 0), coalesce(e.typtype, t.typtype) = 'e' or coalesce(e.typname, t.typname) = 'citext'
	from unnest($1::oid[]) with ordinality as wanted (oid, place) join pg_type t on t.oid = wanted.oid
	left join pg_type e on e.typarray = t.oid order by place`

func postgresColumn(f pgconn.FieldDescription, facts []string) Column {
	element, _ := strconv.ParseUint(facts[1], 10, 32) // the server's own number
	c, scalar := Column{Name: f.Name, Native: facts[0], OID: f.DataTypeOID, ElementOID: uint32(element)}, f.DataTypeOID
	if c.ElementOID != 0 {
		scalar = c.ElementOID
	}
	if facts[2] == "t" {
		scalar = oidText
	}
	c.Type = postgresType(scalar, f.TypeModifier)
	switch {
	case c.Type == nil:
	case c.ElementOID == 0:
		c.Spelled = c.Type.Undeclared
	case c.Type.Undeclared:
		c.Type = nil
	default:
		c.Type = column.ListOf(c.Type)
	}
	return c
}

func postgresType(oid uint32, modifier int32) *column.Type {
	switch oid {
	case oidBool:
		return column.Of(column.Bool)
	case oidInt2:
		return inForm(column.Int, column.Int16)
	case oidInt4:
		return inForm(column.Int, column.Int32)
	case oidInt8:
		return column.Of(column.Int)
	case oidFloat4:
		return inForm(column.Float, column.Float32)
	case oidFloat8:
		return column.Of(column.Float)
	case oidNumeric:
		// Without a size the modifier is -1. A negative scale has the high bits of its 11 set.
		return decimalOrText(int(modifier-4)>>16, int(modifier-4)&0x7ff)
	case oidDate:
		return column.Of(column.Date)
	case oidTime:
		return inForm(column.Int, column.TimeOfDay)
	case oidTimestamp:
		return wallClock()
	case oidTimestampTZ:
		return column.Of(column.Timestamp)
	case oidText, oidVarchar, oidChar, oidName:
		return column.Of(column.String)
	case oidUUID:
		return inForm(column.String, column.UUID)
	case oidBytea:
		return column.Of(column.Bytes)
	case oidJSON, oidJSONB:
		return column.Of(column.JSON)
	}
	return nil
}

// A decoder appends a value that is in PostgreSQL's binary format, or says why not.
type decoder func(v *column.Vector, data []byte) error

var errMalformed = errors.New("the server has sent a malformed value")

// decoderOf returns the decoder of a type that we can carry.
func decoderOf(oid, elementOID uint32) decoder {
	if elementOID != 0 {
		return arrayOf(decoderOf(elementOID, 0))
	}
	switch oid {
	case oidBool, oidInt2, oidInt4, oidInt8:
		return decodeInt
	case oidFloat4, oidFloat8:
		return decodeFloat
	case oidNumeric:
		return decodeNumeric
	case oidDate:
		return decodeDate
	case oidTime:
		return decodeTime
	case oidTimestamp, oidTimestampTZ:
		return decodeTimestamp
	case oidUUID:
		return decodeUUID
	case oidJSONB:
		return decodeJSONB
	}
	return decodeText
}

func decodeText(v *column.Vector, data []byte) error {
	v.AppendBytes(data)
	return nil
}

func decodeJSONB(v *column.Vector, data []byte) error {
	if len(data) == 0 || data[0] != 1 { // the format's version
		return errMalformed
	}
	return decodeText(v, data[1:])
}

func decodeUUID(v *column.Vector, data []byte) error {
	if len(data) != 16 {
		return errMalformed
	}
	const digits = "0123456789abcdef"
	text := v.Data
	for i, b := range data {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			text = append(text, '-')
		}
		text = append(text, digits[b>>4], digits[b&15])
	}
	v.Extend(text)
	return nil
}

func decodeInt(v *column.Vector, data []byte) error {
	switch len(data) {
	case 8:
		v.AppendInt(int64(binary.BigEndian.Uint64(data)))
	case 4:
		v.AppendInt(int64(int32At(data)))
	case 2:
		v.AppendInt(int64(int16At(data)))
	case 1:
		v.AppendInt(int64(data[0]))
	default:
		return errMalformed
	}
	return nil
}

func int16At(data []byte) int { return int(int16(binary.BigEndian.Uint16(data))) }
func int32At(data []byte) int { return int(int32(binary.BigEndian.Uint32(data))) }

func decodeFloat(v *column.Vector, data []byte) error {
	switch len(data) {
	case 8:
		v.AppendFloat(math.Float64frombits(binary.BigEndian.Uint64(data)))
	case 4:
		v.AppendFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(data))))
	default:
		return errMalformed
	}
	return nil
}

// epochDay is 2000-01-01, from which PostgreSQL counts.
const epochDay = 10_957

// onlyAsText is the error for a value that our types have no room for.
func onlyAsText(what string) error { return fmt.Errorf("%s can be read only as a string", what) }

func decodeDate(v *column.Vector, data []byte) error {
	if len(data) != 4 {
		return errMalformed
	}
	days := int32At(data)
	if days == math.MinInt32 || days == math.MaxInt32 {
		return onlyAsText("infinity")
	}
	v.AppendInt(int64(days) + epochDay)
	return nil
}

func decodeTime(v *column.Vector, data []byte) error {
	if len(data) == 8 && binary.BigEndian.Uint64(data) >= typed.MicrosPerDay {
		return onlyAsText("24:00")
	}
	return decodeInt(v, data)
}

func decodeTimestamp(v *column.Vector, data []byte) error {
	if len(data) != 8 {
		return errMalformed
	}
	const epoch = epochDay * typed.MicrosPerDay
	micros := int64(binary.BigEndian.Uint64(data))
	if micros == math.MinInt64 || micros >= math.MaxInt64-epoch {
		return onlyAsText("infinity")
	}
	v.AppendInt(micros + epoch)
	return nil
}

// decodeNumeric reads a count of digits in base 10,000, the power of the first, a
// sign, a scale for printing, and the digits.
func decodeNumeric(v *column.Vector, data []byte) error {
	if len(data) < 8 || len(data) != 8+2*int16At(data) {
		return errMalformed
	}
	const positive, negative = 0, 0x4000
	sign := int16At(data[4:])
	if sign != positive && sign != negative {
		return onlyAsText("NaN")
	}
	n, fits := scaled(data[8:], 4*int16At(data[2:])+v.Type.Scale)
	if !fits || !v.Type.Holds(n) {
		return fmt.Errorf("a number does not fit %s", v.Type)
	}
	if sign == negative {
		n = n.Neg()
	}
	if v.Type.HasHigh() {
		v.High = append(v.High, n.High)
	}
	v.AppendInt(int64(n.Low))
	return nil
}

// scaled returns the whole number that digits in base 10,000 spell, if the first
// stands for the given power of ten.
func scaled(digits []byte, power int) (sum column.Int128, exact bool) {
	for ; len(digits) > 0; digits, power = digits[2:], power-4 {
		digit := uint64(binary.BigEndian.Uint16(digits))
		term, fits := column.Int128{}, true
		switch {
		case power < -3:
			fits = digit == 0
		case power < 0:
			unit := column.Pow10(-power).Low
			term.Low, fits = digit/unit, digit%unit == 0
		case power < 14: // in 64 bits
			term.Low = digit * column.Pow10(power).Low
		default:
			term, fits = column.Int128{Low: digit}.Shift(power)
		}
		if sum, exact = sum.Add(term); !exact || !fits {
			return sum, false
		}
	}
	return sum, true
}

// arrayOf reads a count of dimensions, flags and a type, a length and a first index
// for each dimension, and each element after its length.
func arrayOf(element decoder) decoder {
	return func(v *column.Vector, data []byte) error {
		if len(data) < 12 {
			return errMalformed
		}
		dimensions, elements := int32At(data), v.Children[0]
		if dimensions > 1 {
			return onlyAsText("an array of arrays")
		} else if dimensions < 0 || len(data) < 12+8*dimensions {
			return errMalformed
		}
		first := elements.Len
		for data = data[12+8*dimensions:]; len(data) > 0; {
			if len(data) < 4 || int32At(data) > len(data)-4 {
				return errMalformed
			}
			length := int32At(data)
			if length < 0 {
				elements.AppendNull()
			} else if err := element(elements, data[4:4+length]); err != nil {
				return err
			}
			data = data[4+max(length, 0):]
		}
		v.AppendRange(first, elements.Len)
		return nil
	}
}
