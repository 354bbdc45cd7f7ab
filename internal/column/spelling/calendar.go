package spelling

import (
	"math"
	"time"
)

const (
	secondsPerDay = 86400
	microsPerDay  = secondsPerDay * 1e6

	// Counting from March of a year long ago puts leap days last, and keeps the
	// arithmetic unsigned.
	shiftYears = 400 * 20000
	shiftDays  = 146097*20000 + 719468
)

// Days returns the number of days from 1970-01-01 to a date.
func Days(year, month, day int) int64 {
	early := uint64(month-3) >> 63
	y, m := uint64(year+shiftYears)-early, uint64(month-3)+12*early
	century := y / 100
	return int64(y*1461/4-century+century/4+(979*m+15)>>5) + int64(day) - 1 - shiftDays
}

// Civil is the inverse of Days.
func Civil(days int64) (year, month, day int) {
	n := 4*uint64(days+shiftDays) + 3
	inCentury := n%146097 | 3
	inYear := inCentury % 1461 / 4
	m := (5*inYear + 2) / 153
	year, month, day = int(n/146097*100+inCentury/1461)-shiftYears, int(m)+3, int(inYear-(153*m+2)/5)+1
	late := (month + 3) / 16 // 1 past December, with no branch to mispredict
	return year + late, month - 12*late, day
}

var monthLengths = [16]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func isDay(year, month, day int) bool {
	return uint(month) < 16 && uint(day-1) < uint(monthLengths[month&15]) ||
		month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

func floorDivide(n, by int64) (quotient, remainder int64) {
	if quotient, remainder = n/by, n%by; remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

// A Zone is a time zone that remembers the offsets it has looked up. Its times
// are in microseconds. It is not safe for concurrent use.
type Zone struct {
	location *time.Location // nil for UTC
	recent   [64]period     // by the instant's quarter of a year, or so
}

// A period is a stretch of seconds with one offset.
type period struct{ start, end, offset int64 }

// NewZone returns the zone of a location. Nil means UTC.
func NewZone(location *time.Location) *Zone {
	if location == time.UTC {
		location = nil
	}
	return &Zone{location: location}
}

// Offset returns how far the zone's clocks are ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.location == nil {
		return 0
	}
	second, _ := floorDivide(instant, 1e6)
	p := &z.recent[second>>21&63]
	if second < p.start || second >= p.end {
		t := time.Unix(second, 0).In(z.location)
		_, offset := t.Zone()
		*p = period{math.MinInt64, math.MaxInt64, int64(offset) * 1e6}
		start, end := t.ZoneBounds()
		if !start.IsZero() {
			p.start = start.Unix()
		}
		if !end.IsZero() {
			p.end = end.Unix()
		}
	}
	return p.offset
}

// Walls returns what the zone's clocks show at some instants. That is in room, or else in instants itself.
func (z *Zone) Walls(room, instants []int64) []int64 {
	if z.location == nil {
		return instants
	}
	for i, instant := range instants {
		room[i] = instant + z.Offset(instant)
	}
	return room[:len(instants)]
}

// Instant returns when the zone's clocks show a time. As in DuckDB, a time that
// they show twice is the later, and one that they skip has the earlier offset.
func (z *Zone) Instant(wall int64) int64 {
	if z.location == nil {
		return wall
	}
	return z.instant(wall)
}

func (z *Zone) instant(wall int64) int64 {
	if after := z.Offset(wall + microsPerDay); z.Offset(wall-after) == after {
		return wall - after
	}
	return wall - z.Offset(wall-microsPerDay)
}
