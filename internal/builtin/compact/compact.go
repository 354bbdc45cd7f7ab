// Package compact merges the small files of a folder, in place.
//
// The driver looks at the small files (inspect.go), or at some of them (guess.go), and
// plans merges of neighbours that are alike (plan.go). Tasks write the merged files
// (merge.go), which one commit puts in the place of those they were made from.
package compact

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/hive"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// Options say what to merge.
type Options struct {
	// FileSize is the most stored bytes that go into one merged file.
	FileSize int64

	// Format, if set, is that of every file, whatever its name.
	Format *registry.Kind

	// Header and NoHeader say whether the first row of a CSV or TSV file is a header or
	// data. With neither, a file that does not show which is left alone.
	Header, NoHeader bool
}

// A Result says what was done.
type Result struct {
	Before, After int // how many files the folder had, and has

	// Skipped holds a sentence for each small file that cannot be merged safely.
	Skipped []string
}

// A compaction is the driver's state.
type compaction struct {
	Options
	Result
	session *rdd.Session
	store   source.Store
	dir     string

	// ours has the paths of the files that were there at the start, or that have
	// been made of them, and what inspection has learned of them.
	ours map[string]*traits

	guessed []string // the paths whose traits are only taken to be their neighbours'
	careful bool     // whether a guess has proved wrong
}

// Run merges the small files in a folder and in each folder below it.
func Run(ctx context.Context, s *rdd.Session, url string, o Options) (Result, error) {
	store, dir, err := s.Stores().Resolve(ctx, url)
	if err != nil {
		return Result{}, err
	}
	c := &compaction{Options: o, session: s, store: store, dir: dir}
	for _, table := range hive.Ancestors(dir) {
		// A partition may be open to those who cannot list its table.
		if children, err := store.List(ctx, table); err == nil {
			if err := refuseIndexed(store, table, children); err != nil {
				return Result{}, err
			}
		}
	}
	// Merged files can be far smaller than their parts together. They are merged
	// again at once, so that a rerun finds nothing to do.
	for again := true; again && err == nil; {
		again, err = c.round(ctx)
	}
	slices.Sort(c.Skipped)
	return c.Result, err
}

func (c *compaction) round(ctx context.Context) (again bool, err error) {
	output, err := sink.NewOutput(c.store.URL(c.dir), sink.Append)
	if err != nil {
		return false, err
	}
	commit, err := sink.Begin(ctx, c.session.Stores(), output)
	if err != nil {
		return false, err
	}
	defer commit.Abort()
	files, err := c.list(commit.Context())
	if err != nil {
		return false, err
	}
	merges, err := c.plan(commit.Context(), files)
	if err != nil || len(merges) == 0 {
		return false, err
	}
	receipts, err := c.stage(commit, merges)
	if err != nil {
		if commit.Context().Err() == nil && c.forgetGuesses() {
			return true, nil
		}
		return false, err
	}
	return slices.ContainsFunc(merges, func(m merge) bool { return m.MayGrow }), c.publish(ctx, commit, merges, receipts)
}

func (c *compaction) stage(commit *sink.Commit, merges []merge) ([]sink.Receipt, error) {
	files, err := mergedFiles(c.session, order{URL: c.store.URL(c.dir), Merges: merges, Lanes: max(c.session.Config().Cores/len(merges), 1)})
	if err != nil {
		return nil, err
	}
	stage := commit.Stage(0)
	stage.Mode = sink.Fail // so that names stay as planned; an append would sort them last
	return files.Stage(commit.Context(), stage)
}

func (c *compaction) publish(ctx context.Context, commit *sink.Commit, merges []merge, receipts []sink.Receipt) error {
	superseded := make([]source.File, 0, c.After)
	for _, m := range merges {
		for _, part := range m.Parts {
			superseded = append(superseded, part.File)
		}
		c.ours[path.Join(c.dir, m.Name)] = nil
	}
	c.After += len(merges) - len(superseded)
	if err := commit.Supersede(0, superseded); err != nil {
		return err
	}
	return commit.Publish(ctx, receipts)
}

var literally = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func (c *compaction) list(ctx context.Context) ([]inputsplit.File, error) {
	check := func(_ context.Context, store source.Store, dir string, children []source.File) error {
		return refuseIndexed(store, dir, children)
	}
	files, err := sink.List(ctx, c.session.Stores(), []string{c.store.URL(literally.Replace(c.dir))}, inputsplit.ListOptions{Check: check})
	if c.ours == nil {
		c.ours, c.Before, c.After = map[string]*traits{}, len(files), len(files)
		for _, file := range files {
			c.ours[file.Path] = nil
		}
	}
	return files, err
}

// indexes are what table formats keep the names of their files in.
var indexes = []string{"_delta_log", "_spark_metadata", "_metadata", ".hoodie", "_orc_acid_version"}

func refuseIndexed(store source.Store, dir string, children []source.File) error {
	for _, child := range children {
		if name := path.Base(child.Path); slices.Contains(indexes, name) || strings.HasSuffix(name, ".metadata.json") {
			return fmt.Errorf("%s has %s, which names its files, so merging them would break the table; use the tool that wrote it", store.URL(dir), name)
		}
	}
	return nil
}
