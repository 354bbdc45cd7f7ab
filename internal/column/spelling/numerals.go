package spelling

import "encoding/binary"

// numerals print times by a pattern of numbers and literals, as the strftime library does
// but quicker. They keep their last text, since rows mostly come in order of time.
type numerals struct {
	pattern pattern
	grain   int64 // the text stays the same for this many microseconds

	last        []byte
	from, until int64 // the wall times that last spells
}

var grains = [...]int64{
	yearPart: microsPerDay, monthPart: microsPerDay, dayPart: microsPerDay, hourPart: 3600e6, minutePart: 60e6, secondPart: 1e6, microPart: 1,
}

// numeralsOf returns nil if the format has names, a clock of 12 hours, or a rare directive.
func numeralsOf(format string) *numerals {
	n := &numerals{pattern: patternOf(format), grain: microsPerDay}
	if n.pattern == nil {
		return nil
	}
	for _, d := range n.pattern {
		if d.names != nil || d.digits > 0 && d.letter == 'I' {
			return nil
		}
		n.grain = min(n.grain, grains[d.part])
	}
	return n
}

// spell returns the text of a wall time until the next call, or nil unless its year has four digits.
func (n *numerals) spell(wall int64) []byte {
	if wall >= n.from && wall < n.until {
		return n.last
	}
	var parts timeParts
	days, micros := floorDivide(wall, microsPerDay)
	if parts[yearPart], parts[monthPart], parts[dayPart] = Civil(days); parts[yearPart] < 1000 || parts[yearPart] > 9999 {
		return nil
	}
	seconds := int(micros / 1e6)
	parts[hourPart], parts[minutePart], parts[secondPart], parts[microPart] = seconds/3600, seconds/60%60, seconds%60, int(micros%1e6)
	text := n.last[:0]
	for i := range n.pattern {
		switch d := &n.pattern[i]; d.digits {
		case 0:
			text = append(text, d.letter)
		case 2:
			text = binary.LittleEndian.AppendUint16(text, uint16(twoDigits(uint64(parts[d.part])%100)))
		default:
			text = appendPadded(text, uint64(parts[d.part]), d.digits)
		}
	}
	n.last, n.from = text, wall-micros%n.grain
	n.until = n.from + n.grain
	return text
}
