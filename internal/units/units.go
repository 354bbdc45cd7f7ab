// Package units reads sizes and durations as people type them. As in Hadoop, a
// kilobyte is 1024 bytes however it is spelled.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const prefixes = "kmgtp"

var sizePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(?:([` + prefixes + `])i?)?b?$`)
})

// ParseSize returns the bytes in a size such as 64MB, 1.5 GiB, 512m or 4096.
func ParseSize(text string) (int64, error) {
	parts := sizePattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a size such as 512MB or 2GB", text)
	}
	bytes, _ := strconv.ParseFloat(parts[1], 64) // the pattern allows only numbers, and too large a one is +Inf
	if parts[2] != "" {
		bytes = math.Ldexp(bytes, 10*(1+strings.Index(prefixes, parts[2])))
	}
	if bytes >= math.MaxInt64 {
		return 0, fmt.Errorf("the size %q is too large", text)
	}
	return int64(bytes), nil
}

// FormatSize spells bytes with about three digits, such as 1.5 GB.
func FormatSize(bytes int64) string {
	size, unit := float64(bytes), "B"
	for i := 0; size >= 1000 && i < len(prefixes); i++ {
		size, unit = size/1024, strings.ToUpper(prefixes[i:i+1])+"B"
	}
	if size >= 100 {
		return fmt.Sprintf("%.0f %s", size, unit)
	}
	return fmt.Sprintf("%.3g %s", size, unit)
}

// Count spells a number of things, such as "1 row" or "2 rows".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
