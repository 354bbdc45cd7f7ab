package expr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/regex"
)

// A regexpSource gives the matcher of a row's pattern. If that does not compile it fails the row and returns nil.
type regexpSource func(n *node, i int) *regex.Matcher

// options returns the letters in argument a, if the call has it.
func (c *call) options(a int, allowed string) string {
	if len(c.args) <= a {
		return ""
	}
	letters := c.textSetting(c.args[a], "the options")
	if strings.Trim(letters, allowed) != "" {
		c.args[a].span.Fail("the options of %s are letters from %s", c.name, allowed)
	}
	return letters
}

func compileRegexp(pattern, options string) (*regex.Pattern, error) {
	if strings.Contains(options, "l") {
		pattern = regexp.QuoteMeta(pattern)
	}
	if strings.LastIndex(options, "i") > strings.LastIndex(options, "c") {
		pattern = "(?i)" + pattern
	}
	if strings.Contains(options, "s") {
		pattern = "(?s)" + pattern
	}
	return regex.Compile(pattern)
}

// withRegexp completes a function of text, a pattern and the arguments in e. It also
// returns the regexp if it is a constant, which is then compiled just once.
func (c *call) withRegexp(e *Expr, options string, run func(n *node, source regexpSource)) (*Expr, *regex.Pattern) {
	pattern := c.asText(c.args[1])
	e.args = append([]*Expr{c.asText(c.args[0]), pattern}, e.args...)
	if pattern.value != nil {
		re, err := compileRegexp(string(pattern.value.Bytes(0)), options)
		if err != nil {
			pattern.span.Fail("%v", err)
		}
		e.run = perTask(func() kernel {
			matcher := re.NewMatcher()
			source := func(*node, int) *regex.Matcher { return matcher }
			return func(n *node) { run(n, source) }
		})
		return c.build(e), re
	}
	e.fallible, e.run = true, perTask(func() kernel {
		source := regexpCache(options)
		return func(n *node) { run(n, source) }
	})
	return c.build(e), nil
}

func regexpCache(options string) regexpSource {
	const most = 256
	cache := map[string]*regex.Matcher{}
	return func(n *node, i int) *regex.Matcher {
		if re := cache[string(n.in[1].Bytes(i))]; re != nil {
			return re
		}
		if len(cache) == most {
			clear(cache)
		}
		pattern := string(n.in[1].Bytes(i))
		re, err := compileRegexp(pattern, options)
		if err != nil {
			n.fail(i, err)
			return nil
		}
		cache[pattern] = re.NewMatcher()
		return cache[pattern]
	}
}

func checkRegexpMatches(c *call) *Expr {
	var needed []byte
	e, constant := c.withRegexp(&Expr{Type: boolType}, c.options(2, "cils"), func(n *node, source regexpSource) {
		if needed != nil {
			n.testHolders(needed, source(n, 0).Matches)
			return
		}
		n.eachRow(func(i int) {
			re := source(n, i)
			n.out.Ints[i] = truth(re != nil && re.Matches(n.in[0].Bytes(i)))
		})
	})
	if constant != nil {
		needed = constant.Needed()
	}
	return e
}

// extracting checks a function that takes the number of a group.
func (c *call) extracting(t *column.Type, run func(n *node, source regexpSource, group int)) *Expr {
	var group int64
	if len(c.args) > 2 {
		group = c.setting(c.asInt(c.args[2]), "the group").Ints[0]
	}
	if group < 0 || group > 1000 {
		c.args[2].span.Fail("there is no group %d", group)
	}
	e, re := c.withRegexp(&Expr{Type: t}, c.options(3, "cils"), func(n *node, source regexpSource) { run(n, source, int(group)) })
	if re != nil && int(group) >= len(re.Names) && !c.args[1].value.IsNull(0) {
		c.args[2].span.Fail("the pattern has no group %d", group)
	}
	return e
}

// groupIn returns the ends of a group in a match, if it took part.
func groupIn(match []int, group int) (start, end int, ok bool) {
	if 2*group >= len(match) || match[2*group] < 0 {
		return 0, 0, false
	}
	return match[2*group], match[2*group+1], true
}

func checkRegexpExtract(c *call) *Expr {
	return c.extracting(stringType, func(n *node, source regexpSource, group int) {
		n.viewText(func(text []byte, i int) (start, end int) {
			if re := source(n, i); re != nil {
				start, end, _ = groupIn(re.Find(text), group)
			}
			return start, end
		})
	})
}

func checkRegexpExtractAll(c *call) *Expr {
	return c.extracting(stringsType, func(n *node, source regexpSource, group int) {
		n.writeLists(func(found *column.Vector, i int) {
			re, offset := source(n, i), int(n.in[0].Bounds[2*i])
			if re == nil {
				return
			}
			for match := range re.All(n.in[0].Bytes(i), -1) {
				if start, end, ok := groupIn(match, group); ok {
					found.AppendRange(offset+start, offset+end)
				} else {
					found.AppendNull()
				}
			}
		})
		n.out.Children[0].Data = n.in[0].Data
	})
}

func checkRegexpReplace(c *call) *Expr {
	options, replacement, limit := c.options(3, "cgils"), c.asText(c.args[2]), 1
	if strings.Contains(options, "g") {
		limit = -1
	}
	e := &Expr{Type: stringType, args: []*Expr{replacement}, fallible: replacement.value == nil}
	e, re := c.withRegexp(e, options, func(n *node, source regexpSource) {
		n.writeText(func(dst []byte, i int) []byte {
			re, text, done := source(n, i), n.in[0].Bytes(i), 0
			if re == nil {
				return dst
			}
			for match := range re.All(text, limit) {
				var err error
				if dst, err = expand(append(dst, text[done:match[0]]...), n.in[2].Bytes(i), text, match); err != nil {
					n.fail(i, err)
				}
				done = match[1]
			}
			return append(dst, text[done:]...)
		})
	})
	if re != nil && replacement.value != nil && !c.args[1].value.IsNull(0) {
		if _, err := expand(nil, replacement.value.Bytes(0), nil, make([]int, 2*len(re.Names))); err != nil {
			replacement.span.Fail("%v", err)
		}
	}
	return e
}

// expand appends a replacement, in which \0 to \9 are groups and \\ is a backslash.
func expand(dst, replacement, text []byte, match []int) ([]byte, error) {
	for at := 0; at < len(replacement); at++ {
		b := replacement[at]
		if at += bit(b == '\\'); at < len(replacement) && replacement[at] == b {
			dst = append(dst, b)
		} else if at == len(replacement) || int(replacement[at]-'0') >= min(len(match)/2, 10) {
			return dst, fmt.Errorf(`in the replacement %q, a \ must come before another or the number of a group`, replacement)
		} else {
			start, end, _ := groupIn(match, int(replacement[at]-'0'))
			dst = append(dst, text[start:end]...)
		}
	}
	return dst, nil
}
