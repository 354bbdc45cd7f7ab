package codec

import (
	"encoding/binary"
	"reflect"
	"time"
)

// isTime reports whether t is time.Time, or is defined as that.
func isTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// Keys count seconds from the year 1, as time.Time does. Unix seconds wrap
// around at one end of its range, and would be out of order there.
const secondsBefore1970 = 62_135_596_800

func appendTimeKey(dst []byte, t *time.Time) []byte {
	dst = appendBigEndian(dst, uint64(t.Unix()+secondsBefore1970)^signBit(8), 8)
	return appendBigEndian(dst, uint64(t.Nanosecond()), 4)
}

func decodeTimeKey(src []byte, t *time.Time) []byte {
	seconds, src := bigEndian(src, 8)
	nanos, src := bigEndian(src, 4)
	*t = time.Unix(int64(seconds^signBit(8))-secondsBefore1970, int64(nanos)).UTC()
	return src
}

func appendTime(dst []byte, t *time.Time) []byte {
	offset := 0
	if t.Location() != time.UTC {
		_, offset = t.Zone()
	}
	dst = appendUvarint(dst, zigzag(t.Unix()))
	dst = binary.AppendUvarint(dst, uint64(t.Nanosecond()))
	return binary.AppendVarint(dst, int64(offset))
}

func decodeTime(src []byte, t *time.Time, a *Arena) []byte {
	seconds, src := varint(src)
	nanos, src := uvarint(src)
	offset, src := varint(src)
	*t = time.Unix(seconds, int64(nanos)).In(a.zones.at(int(offset)))
	return src
}

// zones remembers the locations that it has made, since each is an allocation.
type zones map[int]*time.Location

func (z *zones) at(offset int) *time.Location {
	if offset == 0 {
		return time.UTC
	}
	const most = 256 // the world has some forty offsets
	if *z == nil || len(*z) > most {
		*z = zones{}
	}
	location := (*z)[offset]
	if location == nil {
		location = time.FixedZone("", offset)
		(*z)[offset] = location
	}
	return location
}
