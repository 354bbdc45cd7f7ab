package spelling

import "math/bits"

// pairs checks w against a pattern of zeros and separators. Each byte of the
// result is the two-digit number that starts there.
func pairs(w, pattern, separators uint64) (numbers uint64, ok bool) {
	w ^= pattern
	return w*10 + w>>8, overNine(w)|w&separators == 0
}

// isoDate reads YYYY-MM-DD.
func isoDate(text *[reach]byte) (days int64, ok bool) {
	front, ok := pairs(word(text, 0), 0x2d30302d30303030, 0xff0000ff00000000)
	tens, units := text[8]-'0', text[9]-'0'
	year, month, day := int(front&0xff*100+front>>16&0xff), int(front>>40&0xff), int(tens)*10+int(units)
	if !ok || units > 9 || !isDay(year, month, day) {
		return 0, false
	}
	return Days(year, month, day), true
}

func (w *window) dates(dst []int64, unusual []uint32) []uint32 {
	for i := range dst {
		text, n := w.at(i)
		days, ok := isoDate(text)
		if dst[i] = days; !ok || n != 10 {
			unusual = append(unusual, uint32(i))
		}
	}
	return unusual
}

// The lengths of a timestamp that ends with its date, its minutes and its seconds.
const toDay, toMinute, toSecond = 10, 16, 19

// timestamps reads a date of ten bytes, and perhaps an ISO time.
func (p *Parser) timestamps(w *window, dst []int64, zone *Zone, unusual []uint32) []uint32 {
	var date [toDay]byte // of the last value, which neighbours mostly share
	midnight, isDate := int64(0), false
	for i := range dst {
		text, n := w.at(i)
		clock, hasClock := word(text, toDay+1), text[toDay] == ' ' || text[toDay] == 'T'
		if n == toMinute {
			clock = clock&(1<<40-1) | ':'<<40 | '0'<<48 | '0'<<56
		}
		seconds, ok := isoClock(clock)
		if ok = ok && hasClock && (n >= toSecond || n == toMinute); n == toDay {
			seconds, ok = 0, true
		}
		if ok && [toDay]byte(text[:]) != date {
			date = [toDay]byte(text[:])
			if midnight, isDate = isoDate(text); !isDate {
				midnight, isDate = p.otherDate(w.data[w.bounds[2*i]:][:toDay]) // text would take w to the heap
			}
			midnight *= microsPerDay
		}
		micros := midnight + seconds*1e6
		if ok = ok && isDate; ok && n <= toSecond {
			dst[i] = zone.Instant(micros)
			continue
		} else if ok {
			if dst[i], ok = afterClock(text, n, micros, zone); ok {
				continue
			}
		}
		dst[i], unusual = 0, append(unusual, uint32(i))
	}
	return unusual
}

// otherDate reads the date of a timestamp, to which date_format does not apply.
func (p *Parser) otherDate(text []byte) (days int64, ok bool) {
	if p.dates != nil {
		return 0, false
	}
	days, err := p.recallDate(text)
	return days, err == nil
}

// isoClock reads hh:mm:ss.
func isoClock(w uint64) (seconds int64, ok bool) {
	const fields, toTheTop = 0x00ff0000ff0000ff, (128 - 24) | (128-60)<<24 | (128-60)<<48
	w ^= 0x30303a30303a3030
	clock := (w*10 + w>>8) & fields
	// One product adds up the hours and the minutes.
	return int64(clock*(3600<<24|60)>>24&0xffffff + clock>>48), (w+0x76767f76767f7676|w|(clock+toTheTop))&(0x80*ones) == 0
}

// afterClock reads what follows the seconds of a timestamp: up to nine digits of a
// fraction, and Z, UTC after a space, +hh, +hhmm, +hh:mm or no offset.
func afterClock(text *[reach]byte, n uint, micros int64, zone *Zone) (_ int64, ok bool) {
	at := uint(toSecond)
	if n > 20 && text[19]|2 == '.' { // or a comma, as in Python's and Log4j's logs
		digits := word(text, 20) ^ zeros
		count := min(uint(bits.TrailingZeros64(overNine(digits)))>>3, n-20)
		micros += int64(valueOf(digits&(1<<(8*count)-1)) / 100)
		if at += count + min(count, 1); count == 8 && n > at && isDigit(text[at]) {
			at++
		}
	}
	switch rest := n - at; rest {
	case 0:
		return zone.Instant(micros), true
	case 1:
		return micros, text[at] == 'Z'
	case 4:
		return micros, string(text[at:at+4]) == " UTC"
	case 3, 5, 6:
		written := word(text, at+1)
		if rest == 5 {
			written, rest = written&0xffff|':'<<16|written&^0xffff<<8, 6
		}
		offset, ok := pairs(written&(1<<(8*(rest-1))-1), 0x30303a3030&(1<<(8*(rest-1))-1), 0xff0000)
		hours, minutes := int64(offset&0xff), int64(offset>>24&0xff)
		// The comma lies between the plus and the minus sign.
		direction := ',' - int64(text[at])
		return micros - direction*(hours*60+minutes)*60e6, ok && direction*direction == 1 && hours < 24 && minutes < 60
	}
	return 0, false
}
