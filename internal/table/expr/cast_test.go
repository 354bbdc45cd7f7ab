package expr_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
)

func TestForgivenFailuresAreNulls(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(1, 2)), make([]string, 300)
	spellings := strings.Split("7|-1.5|1,234|n/a|Inf|nan|e5||2026-03-14|03/04/2026|31/02/2026|14/03/26|[1]|[1,true]", "|")
	for i := range texts {
		texts[i] = spellings[random.IntN(len(spellings))]
	}
	tb := newTable(t, "UTC").addUndeclared("s", column.String, texts...)
	strictForms := map[string]string{"try(strptime(s, '%d/%m/%Y'))": "strptime(s, '%d/%m/%Y')"}
	for _, to := range []string{"bool", "int", "float", "decimal(9,2)", "date", "timestamp", "list<int>"} {
		strictForms["try_cast(s as "+to+")"], strictForms["try(s::"+to+")"] = "s::"+to, "s::"+to
	}
	for forgiving, strict := range strictForms {
		for _, place := range []string{"%s", "case when length(s) != 3 then %s end"} {
			want := tb.eval(t, fmt.Sprintf(place, strict))
			for i := range want {
				if strings.HasPrefix(want[i], "! ") {
					want[i] = "NULL"
				}
			}
			require.Equal(t, want, tb.eval(t, fmt.Sprintf(place, forgiving)), forgiving)
		}
	}
}
