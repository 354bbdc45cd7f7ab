package regex

import (
	"regexp/syntax"
	"testing"
	"unicode"
)

func TestWideClassesAgreeWithTheirRanges(t *testing.T) {
	for _, source := range []string{`\pL`, `\PL`, `\p{Han}`, `[^é]`, `[\x{7ff}-\x{840}]`, `[\x{ffff}-\x{10000}]`, `[😀-😎]`} {
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		w := newWideClass(tree.Rune)
		for r := rune(unicode.MaxASCII + 1); r < 0x21000; r++ {
			if got := w.has(r); got != w.ranges.MatchRune(r) {
				t.Fatalf("%s has %U: %v", source, r, got)
			}
		}
	}
}
