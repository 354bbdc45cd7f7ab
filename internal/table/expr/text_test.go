package expr_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/column"
)

// The letters' neighbours in ASCII are among the characters, in every place of a word.
func TestCaseChangesAsInTheStandardLibrary(t *testing.T) {
	const others = "éÉжЖİıȺ\u07ff\u0800\u212a\ufffd語𐐀" // some change their length
	random, characters := rand.New(rand.NewPCG(1, 2)), []rune("@AMZ[`amz{0\x7f"+others)
	var texts, lower, upper []string
	for range 500 {
		text, kinds := make([]rune, 1+random.IntN(30)), len(characters)-utf8.RuneCountInString(others)*random.IntN(2)
		for i := range text {
			text[i] = characters[random.IntN(kinds)]
		}
		texts = append(texts, string(text))
		lower, upper = append(lower, strings.ToLower(string(text))), append(upper, strings.ToUpper(string(text)))
	}
	tb := newTable(t, "UTC").addUndeclared("s", column.String, texts...)
	if !slices.Equal(tb.eval(t, "lower(s)"), lower) || !slices.Equal(tb.eval(t, "upper(s)"), upper) {
		t.Errorf("%q gives %q and %q", texts, tb.eval(t, "lower(s)"), tb.eval(t, "upper(s)"))
	}
}

func TestCaseChangesLeaveBytesThatAreNotUTF8(t *testing.T) {
	tb := newTable(t, "UTC").addUndeclared("s", column.String, "\xc3A\xc1\x81\x80É\xc3")
	if got := tb.eval(t, "lower(s)")[0]; got != "\xc3a\xc1\x81\x80é\xc3" {
		t.Errorf("got %q", got)
	}
}
