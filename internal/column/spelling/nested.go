package spelling

import (
	"bytes"

	"github.com/rddbatch/rddbatch/internal/column"
)

// appendNested appends [1, 2], {a=1} or {'a': 1} for a list, a map or a struct.
func (p *Printer) appendNested(dst []byte, v *column.Vector, i int) []byte {
	if v.Type.Kind == column.Struct {
		dst = append(dst, '{')
		for c, child := range v.Children {
			dst = appendQuoted(appendComma(dst, c > 0), []byte(v.Type.Fields[c].Name))
			dst = p.appendMember(append(dst, ": "...), child, i)
		}
		return append(dst, '}')
	}
	brackets := "[]"
	if v.Type.Kind == column.Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start, end := v.Range(i)
	for at := start; at < end; at++ {
		if dst = p.appendMember(appendComma(dst, at > start), v.Children[0], at); v.Type.Kind == column.Map {
			dst = p.appendMember(append(dst, '='), v.Children[1], at)
		}
	}
	return append(dst, brackets[1])
}

func appendComma(dst []byte, needed bool) []byte {
	if needed {
		return append(dst, ", "...)
	}
	return dst
}

// appendMember quotes a value that could be mistaken for punctuation or a null.
func (p *Printer) appendMember(dst []byte, v *column.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(dst, "NULL"...)
	}
	start := len(dst)
	dst = p.Append(dst, v, i)
	text := dst[start:]
	if v.Type.Kind >= column.JSON || len(text) > 0 && len(bytes.Trim(text, " \t\n\v\f\r")) == len(text) &&
		!bytes.ContainsAny(text, `"'(),:=[\]{}`) && !bytes.EqualFold(text, []byte("null")) {
		return dst
	}
	return append(dst[:start], appendQuoted(dst[len(dst):], text)...)
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}
