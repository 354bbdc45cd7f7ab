package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPeek(t *testing.T) {
	for name, c := range map[string]struct{ contents, want string }{
		"a.csv.gz": {"id;zip;price;ratio;day;at;ok;my: note\n1;01067;1.50;0.125;2026-03-01;2026-03-01 00:00;true;\"\x1b[2J\u202e\n\"\n2;10115;;1;;;no;\n", `id  zip    price  ratio  day         at                ok    my: note
1   01067  1.50   0.125  2026-03-01  2026-03-01 00:00  true  \x1b[2J\u202e\n

format: csv
columns: # guessed from the first 2 rows
  id: int
  zip: string
  price: "decimal(18,2)"
  ratio: float
  day: date
  at: timestamp
  ok: bool
  "my: note": string
`},
		"a.jsonl": {`{"n": 1, "code": "7", "tags": [1]}` + "\n", `n  code  tags
1  7     [1]

format: jsonl
columns: # guessed from the first 1 rows
  n: int
  code: string
  tags: json
`},
		"a.log": {"caf\xe9\tb\n", "line\ncaf\\xe9\\tb\n\nformat: text\ncolumns:\n  line: string\n"},
	} {
		file := filepath.Join(t.TempDir(), name)
		writeFile(t, file, c.contents)
		shown, _ := succeed(t, "peek", "-n", "1", file)
		if shown != c.want {
			t.Errorf("got\n%s\nwant\n%s", shown, c.want)
		}
		_, block, _ := strings.Cut(shown, "\n\n")
		runJob(t, "to: '-'\nfrom:\n  path: %q\n  %s", file, strings.ReplaceAll(block, "\n", "\n  "))
	}
}
