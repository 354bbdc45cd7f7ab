package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

var durationPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+\.?\d*) ?([a-z]+) ?`) })

var durationUnits = map[string]time.Duration{
	"ms": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
	"d": Day, "day": Day,
	"w": 7 * Day, "week": 7 * Day,
}

// ParseDuration reads a duration such as 30m, 1h30m, 2d or 90 seconds.
func ParseDuration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.ToLower(strings.TrimSpace(text)); ; {
		var unit time.Duration
		part := durationPart().FindStringSubmatch(rest)
		if part != nil {
			if unit = durationUnits[part[2]]; unit == 0 {
				unit = durationUnits[strings.TrimSuffix(part[2], "s")]
			}
		}
		if unit == 0 {
			return 0, fmt.Errorf("%q is not a duration such as 90s, 30m, 2h or 1d", text)
		}
		count, _ := strconv.ParseFloat(part[1], 64) // as in ParseSize
		if total += count * float64(unit); total >= math.MaxInt64 {
			return 0, fmt.Errorf("the duration %q is too long", text)
		}
		if rest = rest[len(part[0]):]; rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}
