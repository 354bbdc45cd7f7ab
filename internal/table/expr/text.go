package expr

import (
	"bytes"
	"encoding/hex"
	"hash"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/swar"
)

// checkConcat is ||, which a null makes null, and concat, which passes over one.
func checkConcat(c *call) *Expr {
	e := &Expr{Type: stringType, run: func(n *node) {
		n.writeText(func(dst []byte, i int) []byte {
			for _, v := range n.in {
				if !v.IsNull(i) {
					dst = append(dst, v.Bytes(i)...)
				}
			}
			return dst
		})
	}}
	if c.name == "concat" {
		e.mode = lenient
	}
	switch {
	case slices.ContainsFunc(c.args, func(arg *Expr) bool { return arg.Type.Kind == column.List }):
		e.args = c.unify(mapped(c.args, c.asList))
		e.Type, e.run = e.args[0].Type, concatLists
	case c.name == "||" && c.args[0].Type.Kind == column.Bytes && c.args[1].Type.Kind == column.Bytes:
		e.Type, e.args = c.args[0].Type, c.args
	default:
		e.args = mapped(c.args, func(arg *Expr) *Expr { return c.convert(arg, stringType) })
		if first := e.args[0]; c.name == "||" && first.op == "||" {
			e.args = slices.Concat(first.args, e.args[1:]) // so that a chain copies each piece once
		}
	}
	return c.build(e)
}

// checkTrim removes the given characters, or else spaces, but not tabs or line breaks.
func checkTrim(c *call) *Expr {
	left, right := c.name != "rtrim", c.name != "ltrim"
	return c.total(stringType, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) {
			unwanted := func(r rune) bool {
				if len(n.in) > 1 {
					return bytes.ContainsRune(n.in[1].Bytes(i), r)
				}
				return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r)
			}
			if right {
				text = bytes.TrimRightFunc(text, unwanted)
			}
			if left {
				start = len(text) - len(bytes.TrimLeftFunc(text, unwanted))
			}
			return start, len(text)
		})
	}, mapped(c.args, c.asText)...)
}

func checkReplace(c *call) *Expr {
	return c.total(stringType, func(n *node) {
		n.writeText(func(dst []byte, i int) []byte {
			text, old := n.in[0].Bytes(i), n.in[1].Bytes(i)
			for len(old) > 0 && len(dst) <= maxText {
				before, after, found := bytes.Cut(text, old)
				if !found {
					break
				}
				dst, text = append(append(dst, before...), n.in[2].Bytes(i)...), after
			}
			return append(dst, text...)
		})
	}, mapped(c.args, c.asText)...)
}

// nextPart returns where the part that starts text ends, and where the next one
// starts, or -1. An empty separator parts every character.
func nextPart(text, separator []byte) (end, next int) {
	if len(separator) == 1 && cap(text) >= 8 { // a short part is not worth a call
		if end = swar.Before(swar.Equal(swar.Load(text[:8], 0), separator[0])); end < min(len(text), 8) {
			return end, end + 1
		} else if len(text) <= 8 {
			return len(text), -1
		}
	}
	if len(separator) == 0 {
		if end = skipChars(text, 1); end < len(text) {
			return end, end
		}
	} else if end = bytes.Index(text, separator); end >= 0 {
		return end, end + len(separator)
	}
	return len(text), -1
}

// checkStringSplit gives lists whose elements share the text. A null separator parts nothing.
func checkStringSplit(c *call) *Expr {
	return c.build(&Expr{Type: stringsType, mode: lenient, args: mapped(c.args, c.asText), run: func(n *node) {
		in, separators := n.in[0], n.in[1]
		addNulls(n.out, in)
		n.writeLists(func(parts *column.Vector, i int) {
			start, stop := in.Range(i)
			if separators.IsNull(i) {
				parts.AppendRange(start, stop)
				return
			}
			separator := separators.Bytes(i)
			for more := start < stop || len(separator) > 0; more; {
				end, next := nextPart(in.Data[start:stop], separator)
				parts.AppendRange(start, start+end)
				start, more = start+next, next >= 0
			}
		})
		n.out.Children[0].Data = in.Data
	}})
}

func checkSplitPart(c *call) *Expr {
	return c.total(stringType, func(n *node) {
		n.viewText(func(text []byte, i int) (start, end int) {
			separator, place := n.in[1].Bytes(i), n.in[2].Ints[i]
			if place < 0 {
				place += int64(bytes.Count(text, separator) + 2*bit(len(separator) > 0))
			}
			for ; place > 0; place-- {
				end, next := nextPart(text[start:], separator)
				if place == 1 {
					return start, start + end
				} else if next < 0 {
					break
				}
				start += next
			}
			return 0, 0
		})
	}, c.asText(c.args[0]), c.asText(c.args[1]), c.asInt(c.args[2]))
}

func checkStrpos(c *call) *Expr {
	return c.total(intType, func(n *node) {
		for i := range n.out.Ints {
			text := n.in[0].Bytes(i)
			at := bytes.Index(text, n.in[1].Bytes(i))
			n.out.Ints[i] = countChars(text[:max(at, 0)]) + truth(at >= 0)
		}
	}, mapped(c.args, c.asText)...)
}

func checkContains(c *call) *Expr {
	switch c.args[0].Type.Kind {
	case column.List:
		return checkListContains(c)
	case column.Map:
		return checkListContains(c.as("list_contains", checkMapKeys(c.as("map_keys", c.args[0])), c.args[1]))
	}
	if c.args = mapped(c.args, c.asText); c.args[1].value == nil {
		return textTest(containsText)(c)
	}
	part := c.args[1].value.Bytes(0)
	return c.total(boolType, func(n *node) {
		n.testHolders(part, func(text []byte) bool { return containsText(text, part) })
	}, c.args...)
}

//go:noinline
func textTest(test func(text, part []byte) bool) func(*call) *Expr {
	return func(c *call) *Expr {
		return c.total(boolType, func(n *node) {
			for i := range n.out.Ints {
				n.out.Ints[i] = truth(test(n.in[0].Bytes(i), n.in[1].Bytes(i)))
			}
		}, mapped(c.args, c.asText)...)
	}
}

// checkURLDecode leaves a + alone, and a % that no two hexadecimal digits follow.
func checkURLDecode(c *call) *Expr {
	return c.partial(stringType, func(n *node) {
		n.writeText(func(dst []byte, i int) []byte {
			start := len(dst)
			for text, more := n.in[0].Bytes(i), true; more; {
				var before []byte
				before, text, more = bytes.Cut(text, []byte("%"))
				dst = append(dst, before...)
				if decoded, err := hex.AppendDecode(dst, text[:min(len(text), 2)]); err == nil && len(text) >= 2 {
					dst, text = decoded, text[2:]
				} else if more {
					dst = append(dst, '%')
				}
			}
			if !utf8.Valid(dst[start:]) {
				n.fail(i, problem("the result is not UTF-8"))
			}
			return dst
		})
	}, c.asText(c.args[0]))
}

func digest(newHash func() hash.Hash) func(*call) *Expr {
	return func(c *call) *Expr {
		e := c.args[0]
		if e.Type.Kind != column.Bytes {
			e = c.asText(e)
		}
		return c.total(stringType, perTask(func() kernel {
			h, sum := newHash(), []byte(nil)
			return func(n *node) {
				n.writeText(func(dst []byte, i int) []byte {
					h.Reset()
					h.Write(n.in[0].Bytes(i))
					sum = h.Sum(sum[:0])
					return hex.AppendEncode(dst, sum)
				})
			}
		}), e)
	}
}
