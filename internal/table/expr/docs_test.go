package expr_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExamplesInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../../docs/expressions.md")
	require.NoError(t, err)
	tables := regexp.MustCompile(`\| Example \| Result .*\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, tables)
	tb := newTable(t, "Europe/Berlin")
	for _, table := range tables {
		for row := range strings.Lines(table[1]) {
			cells := strings.Split(row[1:], " |")
			text, want := strings.ReplaceAll(strings.Trim(cells[0], " `"), `\|`, "|"), strings.Trim(cells[1], " `")
			if want == "an error" {
				_, err := tb.Compile(text)
				assert.Error(t, err, text)
			} else {
				assert.Equal(t, []string{want}, tb.eval(t, text), text)
			}
		}
	}
}
