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

	printing  []string // cut at each %g
	parsing   string
	pattern   pattern // of parsing, or nil
	dayProbe  string  // reads the day of the month as the second, or is empty
	hasOffset bool
}

var (
	shorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%x", "%Y-%m-%d", "%D", "%m/%d/%y",
		"%T", "%H:%M:%S", "%X", "%H:%M:%S", "%c", "%Y-%m-%d %H:%M:%S")
	forParsing = strings.NewReplacer("%%", "%%", "%-", "%", "%g", "%f")
	forProbing = strings.NewReplacer("%%", "%%", "%d", "%S", "%S", "%M")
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
	l.parsing = forParsing.Replace(format)
	l.pattern = patternOf(l.parsing)
	directives := strings.ReplaceAll(l.parsing, "%%", "")
	l.hasOffset = strings.Contains(directives, "%z") || strings.Contains(directives, "%:z") || strings.Contains(directives, "%s")
	if strings.Contains(directives, "%d") {
		l.dayProbe = forProbing.Replace(l.parsing)
	}
	return l
}

// Parse returns the instant that text spells, in microseconds.
func (l *Layout) Parse(text []byte) (int64, error) {
	if l.pattern != nil {
		var parts timeParts
		if !l.pattern.read(text, &parts) {
			return 0, l.mismatch
		}
		if wall, ok := parts.wall(); ok {
			return l.zone.Instant(wall), nil
		}
	}
	return l.parseByLibrary(text)
}

func (l *Layout) parseByLibrary(text []byte) (int64, error) {
	source := string(text)
	t, err := timefmt.Parse(source, l.parsing)
	if err != nil {
		return 0, l.mismatch
	}
	// The library turns February 31 into March 3.
	if t.Day() <= 3 && l.dayProbe != "" {
		if probe, err := timefmt.Parse(source, l.dayProbe); err == nil && probe.Second() > 28 {
			return 0, errNoSuchDay
		}
	}
	if l.hasOffset {
		return t.UnixMicro(), nil
	}
	return l.zone.Instant(t.UnixMicro()), nil
}

// Append appends an instant, given in microseconds.
func (l *Layout) Append(dst []byte, micros int64) []byte {
	t := time.UnixMicro(micros).In(l.location)
	for i, format := range l.printing {
		if i > 0 {
			dst = appendPadded(dst, uint64(t.Nanosecond()/1e6), 3)
		}
		dst = timefmt.AppendFormat(dst, t, format)
	}
	return dst
}
