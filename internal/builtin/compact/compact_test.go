package compact

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

func TestMain(m *testing.M) {
	rdd.Init()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compactAround compacts two files, and writes another once that has been planned.
// It returns what the files then hold, with a bar after each.
func compactAround(t *testing.T, config rdd.Config, name string) (string, error) {
	ctx, dir := t.Context(), t.TempDir()
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("a", "1\n")
	write("b", "2\n")
	s, err := rdd.NewSession(config)
	check(t, err)
	defer s.Close()
	store, _, err := s.Stores().Resolve(ctx, dir)
	check(t, err)
	c := &compaction{Options: Options{FileSize: 100}, session: s, store: store, dir: dir}
	failure := func(ctx context.Context) error {
		output, err := sink.NewOutput(dir, sink.Append)
		check(t, err)
		commit, err := sink.Begin(ctx, s.Stores(), output)
		check(t, err)
		defer commit.Abort()
		files, err := c.list(ctx)
		check(t, err)
		merges, err := c.plan(ctx, files)
		check(t, err)
		write(name, "late\n")
		receipts, err := c.stage(commit, merges)
		if err != nil {
			return err
		}
		if err := c.publish(ctx, commit, merges, receipts); err != nil {
			return err
		}
		_, err = c.round(ctx)
		return err
	}(ctx)

	names, err := filepath.Glob(dir + "/*")
	check(t, err)
	var all strings.Builder
	for _, name := range names {
		text, err := os.ReadFile(name)
		check(t, err)
		all.WriteString(string(text) + "|")
	}
	return all.String(), failure
}

func TestAFileThatArrivesSurvives(t *testing.T) {
	for _, config := range []rdd.Config{{}, {Workers: 1}} {
		if got, err := compactAround(t, config, "c"); err != nil || got != "1\n2\n|late\n|" {
			t.Errorf("%q, %v", got, err)
		}
	}
}

func TestAFileThatChangesStopsEverything(t *testing.T) {
	if got, err := compactAround(t, rdd.Config{}, "b"); !errors.Is(err, source.ErrChanged) || got != "1\n|late\n|" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestStretchesAreSmallAndKeepEveryPartInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		parts := make([]part, 1+random.IntN(60))
		for i := range parts {
			parts[i].Size = random.Int64N(1 << random.IntN(26))
		}
		stretches := stretchesOf(parts)
		if !slices.EqualFunc(slices.Concat(stretches...), parts, func(a, b part) bool { return a.Size == b.Size }) {
			t.Fatalf("%v became %v", parts, stretches)
		}
		for _, stretch := range stretches {
			if len(stretch) == 0 || len(stretch) > 1 && sizeOf(stretch) > stretchSize {
				t.Fatalf("a stretch has %d parts and %d bytes", len(stretch), sizeOf(stretch))
			}
		}
	}
}
