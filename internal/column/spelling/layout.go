package spelling

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// A Layout is a format of strptime and strftime. It is not safe for concurrent use.
type Layout struct {
	mismatch error // made once, as a job that tries several formats meets it in most rows
	location *time.Location
	zone     *Zone

	printing     []string  // cut at each %g
	numerals     *numerals // or nil
	parsing      string
	pattern      pattern // of parsing, or nil
	dayProbe     string  // reads the day of the month as the second, or is empty
	yearEndProbe string  // matches only a year's 366th day, or is empty
	hasOffset    bool
	hasZoneName  bool
}

var (
	shorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%x", "%Y-%m-%d", "%D", "%m/%d/%y",
		"%T", "%H:%M:%S", "%X", "%H:%M:%S", "%c", "%Y-%m-%d %H:%M:%S")
	forParsing      = strings.NewReplacer("%%", "%%", "%-", "%", "%g", "%f")
	forDayProbe     = strings.NewReplacer("%%", "%%", "%d", "%S", "%e", "%S", "%S", "%y")
	forYearEndProbe = strings.NewReplacer("%%", "%%", "%j", "366")
)

// CheckFormat reports a directive that a [Layout] does not know.
func CheckFormat(format string) error {
	if format == "" {
		return nil
	}
	known := regexp.MustCompile(`%(-?[dmyHIMSj]|:?z|[aAbBhcDeFfgGpRsTuUVwWxXYZ%])`)
	if _, rest, found := strings.Cut(known.ReplaceAllString(format, ""), "%"); found {
		return fmt.Errorf("the format %q has the unknown directive %%%.1s", format, rest)
	}
	return nil
}

// NewLayout returns the layout of a format, for times in a location. Nil means UTC.
func NewLayout(format string, location *time.Location) *Layout {
	if location == nil {
		location = time.UTC
	}
	l := &Layout{mismatch: fmt.Errorf("it does not match the format %q", format), location: location, zone: NewZone(location)}
	format = shorthands.Replace(format)
	l.printing = strings.Split(strings.NewReplacer("%%", "%%", "%g", "\x00").Replace(format), "\x00")
	l.numerals = numeralsOf(format)
	l.parsing = forParsing.Replace(format)
	l.pattern = patternOf(l.parsing)
	directives := strings.ReplaceAll(l.parsing, "%%", "")
	l.hasOffset = strings.Contains(directives, "%z") || strings.Contains(directives, "%:z") || strings.Contains(directives, "%s")
	l.hasZoneName = strings.Contains(directives, "%Z")
	if strings.Contains(directives, "%d") || strings.Contains(directives, "%e") {
		l.dayProbe = forDayProbe.Replace(l.parsing)
	} else if strings.Contains(directives, "%j") {
		l.yearEndProbe = forYearEndProbe.Replace(l.parsing)
	}
	return l
}

// Parse returns the instant that text spells, in microseconds.
func (l *Layout) Parse(text []byte) (int64, error) {
	written, err := l.read(text)
	switch {
	case err != nil:
		return 0, err
	case l.hasOffset:
		return written.wall - written.offset, nil
	case l.hasZoneName:
		return l.inAbbreviatedZone(written.zoneName, written.wall)
	}
	return l.zone.Instant(written.wall), nil
}

// A clockReading is a time as it was written, in microseconds.
type clockReading struct {
	wall, offset int64
	zoneName     string
}

func (l *Layout) read(text []byte) (clockReading, error) {
	if l.pattern != nil {
		var parts timeParts
		if !l.pattern.read(text, &parts) {
			return clockReading{}, l.mismatch
		}
		if wall, ok := parts.wall(); ok {
			return clockReading{wall: wall}, nil
		}
	}
	return l.readByLibrary(string(text))
}

func (l *Layout) readByLibrary(text string) (clockReading, error) {
	t, err := timefmt.ParseInLocation(text, l.parsing, time.UTC)
	if err != nil {
		return clockReading{}, l.mismatch
	}
	if l.overran(text, t) {
		return clockReading{}, errNoSuchDay
	}
	name, seconds := t.Zone()
	offset := int64(seconds) * 1e6
	return clockReading{t.UnixMicro() + offset, offset, name}, nil
}

// overran reports whether text has a day past the end of its month or year. The library
// turns February 31 into March 3, and a leap second may add one day more.
func (l *Layout) overran(text string, t time.Time) bool {
	switch {
	case l.dayProbe != "" && t.Day() <= 4:
		probe, err := timefmt.Parse(text, l.dayProbe)
		return err == nil && probe.Second() > 28 && probe.Second() != t.Add(-time.Second).Day()
	case l.yearEndProbe != "" && t.YearDay() <= 2:
		probe, err := timefmt.Parse(text, l.yearEndProbe)
		return err == nil && !isDay(probe.Year(), 2, 29)
	}
	return false
}

// inAbbreviatedZone knows UTC and the location's own abbreviations. Others, such as CST,
// mean different zones in different countries.
func (l *Layout) inAbbreviatedZone(name string, wall int64) (int64, error) {
	if name == "UTC" || name == "GMT" {
		return wall, nil
	}
	for _, nearby := range [...]int64{wall - microsPerDay, wall + microsPerDay} {
		if used, seconds := time.UnixMicro(nearby).In(l.location).Zone(); used == name {
			return wall - int64(seconds)*1e6, nil
		}
	}
	return 0, fmt.Errorf("%q is not what clocks in %s go by on that day: set timezone to the zone that it stands for", name, l.location)
}

// Append appends an instant, given in microseconds.
func (l *Layout) Append(dst []byte, micros int64) []byte {
	if l.numerals != nil {
		if text := l.numerals.spell(micros + l.zone.Offset(micros)); text != nil {
			return append(dst, text...)
		}
	}
	return l.appendByLibrary(dst, micros)
}

func (l *Layout) appendByLibrary(dst []byte, micros int64) []byte {
	t := time.UnixMicro(micros).In(l.location)
	for i, format := range l.printing {
		if i > 0 {
			dst = appendPadded(dst, uint64(t.Nanosecond()/1e6), 3)
		}
		dst = timefmt.AppendFormat(dst, t, format)
	}
	return dst
}
