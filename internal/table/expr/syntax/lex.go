package syntax

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a keyword or a bare name
	quotedName
	symbol
	number
	text
	param
)

type token struct {
	Span
	kind  tokenKind
	value string // a word or a symbol in lower case, else empty
}

// symbols lists the longer of two with the same start first.
var symbols = strings.Fields("->> :: || // ** <= >= <> != == + - * / % ^ < > = ( ) [ ] { } , . :")

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][+-]?\d+)?`)
})

// lex returns the first token at or after an offset.
func lex(source string, offset int) token {
	offset = skipBlanks(source, offset)
	rest := source[offset:]
	take := func(kind tokenKind, length int) token { return token{Span: Span{offset, offset + length}, kind: kind} }
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return take(endOfText, 0)
	case first == '\'':
		return take(text, quotedLength(rest, offset))
	case first == '"':
		return take(quotedName, quotedLength(rest, offset))
	case strings.HasPrefix(rest, "${"):
		return take(param, paramLength(rest, offset))
	case first == '_' || unicode.IsLetter(first):
		t := take(word, wordLength(rest))
		t.value = strings.ToLower(source[t.Start:t.End])
		return t
	}
	if digits := numberPattern().FindString(rest); digits != "" {
		if extra := wordLength(rest[len(digits):]); extra > 0 {
			take(number, len(digits)+extra).Fail("%s is not a number; a name that starts with a digit goes in double quotes", rest[:len(digits)+extra])
		}
		return take(number, len(digits))
	}
	for _, s := range symbols {
		if strings.HasPrefix(rest, s) {
			return token{Span{offset, offset + len(s)}, symbol, s}
		}
	}
	take(symbol, size).Fail("unexpected %q%s", rest[:size], foreignHints[first])
	return token{}
}

var foreignHints = map[rune]string{
	'&': "; write and", '|': "; write or", '!': "; write not", '`': "; a name goes in double quotes",
	'$': "; a parameter is written ${name}", '‘': "; text goes in straight quotes", '’': "; text goes in straight quotes",
}

func skipBlanks(source string, offset int) int {
	rest := strings.TrimLeftFunc(source[offset:], unicode.IsSpace)
	for strings.HasPrefix(rest, "--") {
		_, rest, _ = strings.Cut(rest, "\n")
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	return len(source) - len(rest)
}

func wordLength(s string) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	}))
}

// quotedLength measures the quoted text at the start of s, in which a doubled quote stands for one.
func quotedLength(s string, offset int) int {
	for i := 1; i < len(s); i++ {
		if s[i] == s[0] {
			if i++; i == len(s) || s[i] != s[0] {
				return i
			}
		}
	}
	Span{offset, offset + len(s)}.Fail("this quote is never closed")
	return 0
}

func paramLength(s string, offset int) int {
	length := strings.IndexByte(s, '}') + 1
	if length == 0 {
		Span{offset, offset + len(s)}.Fail("this ${ is never closed")
	}
	return length
}

func paramNode(source string, span Span) *Node {
	return &Node{Span: span, Kind: Param, Text: strings.TrimSpace(source[span.Start+len("${") : span.End-len("}")])}
}

// stringNode makes a String, or a Template if the text has parameters. $${ stands for ${.
func stringNode(source string, span Span) *Node {
	var parts []*Node
	literal := func(s string) *Node { return &Node{Span: span, Kind: String, Text: strings.ReplaceAll(s, "''", "'")} }
	at, end := span.Start+1, span.End-1
	for {
		before, _, found := strings.Cut(source[at:end], "${")
		if at += len(before); !found {
			if parts == nil {
				return literal(before)
			}
			return &Node{Span: span, Kind: Template, Args: append(parts, literal(before))}
		}
		if strings.HasSuffix(before, "$") {
			parts, at = append(parts, literal(before+"{")), at+len("${")
			continue
		}
		inner := Span{at, at + paramLength(source[at:end], at)}
		parts, at = append(parts, literal(before), paramNode(source, inner)), inner.End
	}
}
