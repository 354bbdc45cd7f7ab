package params

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/internal/table/expr"
)

func TestWords(t *testing.T) {
	values := Values{"v": {Param: expr.Param{Text: `a 'b ${v};`}}}
	for command, want := range map[string]string{
		`awk  -F'\t' '{print $1}' ""`: `["awk" "-F\\t" "{print $1}" ""] <nil>`,
		`x ${v} "-${v}" '${v}' \${v}`: `["x" "a 'b ${v};" "-a 'b ${v};" "a 'b ${v};" "${v}"] <nil>`,
		`x a\ b "c\"\d" e\` + "\nf ü": `["x" "a b" "c\"\\d" "ef" "ü"] <nil>`,
		`sh '$${HOME}'`:               `["sh" "${HOME}"] <nil>`,
		`a | b`:                       "no shell",
		`a 'b`:                        "' is not closed",
		`a ${w}`:                      "unknown parameter",
		` `:                           "is empty",
	} {
		words, err := values.Words(command)
		if got := fmt.Sprintf("%q %v", words, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`a "b" \'c ${v}`)
	f.Fuzz(func(t *testing.T, text string) {
		values := Values{"v": {Param: expr.Param{Text: text}}}
		if words, err := values.Words(text); err == nil && len(words) == 0 {
			t.Error("no words and no error")
		}
		if words, err := values.Words("x ${v}"); err != nil || !slices.Equal(words, []string{"x", text}) {
			t.Errorf("got %q, %v", words, err)
		}
	})
}
