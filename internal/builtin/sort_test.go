package builtin

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

// logLines start with a time that rises, give or take the jitter. A few have none.
func logLines(random *rand.Rand, n, jitter int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%08d %x%s", (i+random.IntN(jitter))/20, random.Uint64(), strings.Repeat(".", random.IntN(150)))
		if random.IntN(100) == 0 {
			lines[i] = []string{"", "\tat " + lines[i], "\xef\xbb\xbf" + lines[i]}[random.IntN(3)]
		}
	}
	return lines
}

func sortedText(t *testing.T, config rdd.Config, order LineOrder, files ...string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	in, out := t.TempDir(), t.TempDir()+"/out"
	for i, text := range files {
		must(os.WriteFile(fmt.Sprintf("%s/%d", in, i), []byte(text), 0o600))
	}
	s, err := rdd.NewSession(config)
	must(err)
	defer s.Close()
	sorted, err := Sort(s, SortJob{Paths: []string{in}, Order: order})
	must(err)
	must(rdd.Save(t.Context(), sorted.To(out)))
	var text []byte
	parts, _ := filepath.Glob(out + "/part-*")
	for _, name := range parts {
		part, err := os.ReadFile(name)
		must(err)
		text = append(text, part...)
	}
	return string(text)
}

func TestLogsAreSortedStablyWhateverTheSettings(t *testing.T) {
	byTime := LineOrder{Separator: " ", Keys: []SortKey{{Start: Position{Field: 1, Byte: 1}, End: Position{Field: 1}}}}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 2))
		var lines, files []string
		for range 1 + random.IntN(3) {
			some, ending := logLines(random, 20_000, 1<<random.IntN(14)), []string{"\n", "\r\n", "\r"}[random.IntN(3)]
			some[0], some[len(some)-1] = "first", "last"
			if random.IntN(3) == 0 {
				slices.Reverse(some)
			}
			lines = append(lines, some...)
			files = append(files, []string{"", "\xef\xbb\xbf"}[random.IntN(2)]+strings.Join(some, ending)+[]string{"", ending}[random.IntN(2)])
		}
		order, key := LineOrder{}, func(line string) string { return line }
		if seed%2 == 0 {
			order, key = byTime, func(line string) string { return line[:strings.IndexByte(line+" ", ' ')] }
		}
		slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(key(a), key(b)) })
		config := rdd.Config{Cores: 1 + random.IntN(4), SplitSize: random.Int64N(2) * random.Int64N(1<<20), Workers: int(seed / 6)}
		if sortedText(t, config, order, files...) != strings.Join(lines, "\n")+"\n" {
			t.Errorf("seed %d: other lines with %+v", seed, config)
		}
	}
}

func TestLogsLargerThanTheMemoryAreSortedWithoutSpilling(t *testing.T) {
	lines := logLines(rand.New(rand.NewPCG(3, 3)), 400_000, 50)
	got := sortedText(t, rdd.Config{Cores: 2, Memory: 32 << 20, TempDir: t.TempDir() + "/missing"}, LineOrder{}, "first\n"+strings.Join(lines, "\n"))
	if got != strings.Join(slices.Sorted(slices.Values(append(lines, "first"))), "\n")+"\n" {
		t.Error("other lines")
	}
}
