// Package glob translates Hadoop's patterns for file names to regular expressions.
package glob

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var errBadGlob = errors.New(`as a glob it has an unclosed [ or {, a bad range or a last \`)

// Compile translates a glob for one name.
func Compile(glob string) (*regexp.Regexp, error) {
	var expr strings.Builder
	var braces int
	var inSet, escaped, setOpens bool
	for _, c := range glob {
		firstInSet := setOpens
		setOpens = false
		switch {
		case escaped:
			escaped = false
			fmt.Fprintf(&expr, `\x{%x}`, c)
		case c == '\\':
			escaped = true
		case firstInSet && (c == '!' || c == '^'):
			expr.WriteByte('^')
		case inSet && (c == '-' || c == ']'):
			inSet = c == '-'
			expr.WriteRune(c)
		case inSet:
			fmt.Fprintf(&expr, `\x{%x}`, c)
		case c == '[':
			inSet, setOpens = true, true
			expr.WriteByte('[')
		case c == '*':
			expr.WriteString(".*")
		case c == '?':
			expr.WriteByte('.')
		case c == '{':
			braces++
			expr.WriteString("(?:")
		case c == ',' && braces > 0:
			expr.WriteByte('|')
		case c == '}' && braces > 0:
			braces--
			expr.WriteByte(')')
		default:
			expr.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	pattern, err := regexp.Compile(`(?s)^` + expr.String() + `$`)
	if err != nil || escaped || inSet {
		return nil, errBadGlob
	}
	return pattern, nil
}
