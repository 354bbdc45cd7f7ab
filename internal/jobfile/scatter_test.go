package jobfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestFoldersHoldTheSameRowsWithAndWithoutTheShuffle(t *testing.T) {
	defer func(usual int64) { leastScattered = usual }(leastScattered)
	leastScattered = 0
	for name, test := range map[string]struct {
		folderOf func(id int) int
		shuffles bool
	}{
		"few":             {func(id int) int { return id % 3 }, false},
		"many":            {func(id int) int { return id % 40 }, true},
		"many at the end": {func(id int) int { return id % (1 + id/900*39) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			var file strings.Builder
			want := map[int]string{}
			for id := range 1000 {
				fmt.Fprintf(&file, "%d,%d\n", id, test.folderOf(id))
				want[test.folderOf(id)] += fmt.Sprintln(id)
			}
			writeFile(t, "in.csv", "id,k\nbad,0\n"+file.String())
			_, err := tryJob(t, rdd.Config{SplitSize: 2000, Cores: 2, Memory: 8 << 30}, false,
				"from: {path: in.csv, columns: {id: int}}\nbad_rows: {max: 1}\nto: {path: out, header: false, partition_by: k}")
			check(t, err)
			for folder, rows := range want {
				names, err := filepath.Glob(fmt.Sprintf("out/k=%d/*", folder))
				check(t, err)
				var got []byte
				for _, name := range names {
					part, err := os.ReadFile(name)
					check(t, err)
					got = append(got, part...)
				}
				if string(got) != rows || (len(names) == 1) != test.shuffles {
					t.Errorf("folder %d has %d files, with %q", folder, len(names), got)
				}
			}
		})
	}
}
