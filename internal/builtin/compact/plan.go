package compact

import (
	"context"
	"crypto/rand"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/source"
)

// A merge is one file to be written. It is plain data.
type merge struct {
	Name   string // from the folder that is compacted
	Format string
	Parts  []part

	MayGrow bool // whether it has a small neighbour, with which it may yet fit
}

// A part is a file that goes into a merge.
type part struct {
	source.File
	Preamble int // the bytes of text that only the first part may bring
	Empty    bool
}

// plan returns the merges for the files of a listing.
func (c *compaction) plan(ctx context.Context, files []inputsplit.File) (merges []merge, _ error) {
	all := series(files)
	candidates := make([]source.File, 0, len(files))
	for _, files := range all {
		for i, file := range files {
			if c.isSmall(file) && c.hasSmallNeighbour(files, i, i+1) {
				candidates = append(candidates, file)
			}
		}
	}
	if err := c.learn(ctx, candidates); err != nil {
		return nil, err
	}
	for _, files := range all {
		for start := 0; start < len(files); {
			m := c.gather(files[start:])
			end := start + max(len(m.Parts), 1)
			if len(m.Parts) > 1 {
				m.Name = strings.TrimPrefix(nameFor(files, start, end), strings.TrimSuffix(c.dir, "/")+"/")
				m.MayGrow = c.hasSmallNeighbour(files, start, end)
				merges = append(merges, m)
			}
			start = end
		}
	}
	return merges, nil
}

// isSmall leaves out the files that are not worth writing again for what little
// could be added, and those that have only just arrived.
func (c *compaction) isSmall(file source.File) bool {
	_, ours := c.ours[file.Path]
	return ours && file.Size < c.FileSize-c.FileSize/4
}

func (c *compaction) hasSmallNeighbour(files []source.File, start, end int) bool {
	return start > 0 && c.isSmall(files[start-1]) || end < len(files) && c.isSmall(files[end])
}

// series sorts files into those with the same folder and extension, in name order.
func series(files []inputsplit.File) (all [][]source.File) {
	places := map[[2]string]int{}
	for _, file := range files {
		_, extension, _ := cutName(file.Path)
		key := [2]string{path.Dir(file.Path), extension}
		if _, known := places[key]; !known {
			places[key], all = len(all), append(all, nil)
		}
		all[places[key]] = append(all[places[key]], file.File)
	}
	return all
}

// gather returns the merge of as many files, from the first on, as fit together.
// It passes over none, since that would change the order of the rows.
func (c *compaction) gather(files []source.File) (m merge) {
	var model *traits
	var size int64
	for _, file := range files {
		t := c.ours[file.Path]
		if size += file.Size; t == nil || t.kind == nil || !c.isSmall(file) || size > c.FileSize {
			break
		}
		if model == nil || model.empty && !t.kind.Typed {
			model, m.Format = t, t.kind.Name
		} else if t.kind != model.kind || t.signature != model.signature && !t.empty {
			break
		}
		m.Parts = append(m.Parts, part{file, t.preamble, t.empty})
	}
	return m
}

// cutName cuts a path before its extension, and before its suffix of compression.
// A number or a date, as rotated logs end in, is no extension.
func cutName(name string) (stem, extension, compression string) {
	if compress.BySuffix(name) != nil {
		compression = path.Ext(name)
	}
	stem = strings.TrimSuffix(name, compression)
	if e := path.Ext(stem); len(e) > 1 && (e[1] < '0' || e[1] > '9') && !strings.HasPrefix(e, mark) {
		extension = e
	}
	return strings.TrimSuffix(stem, extension), extension, compression
}

const mark = ".merged-"

// nameFor returns a new name for files[start:end] that sorts where they do. It is
// new so that a program which delivers one of them again overwrites no other's rows.
func nameFor(files []source.File, start, end int) string {
	stem, extension, compression := cutName(files[start].Path)
	ending := mark + strings.ToLower(rand.Text()[:8]) + extension + compression
	name := earlierMark.ReplaceAllString(stem, "") + ending
	neighbours := []string{"", name, name}
	if start > 0 {
		neighbours[0] = files[start-1].Path
	}
	if end < len(files) {
		neighbours[2] = files[end].Path
	}
	if slices.IsSorted(neighbours) {
		return name
	}
	return files[start].Path + ending
}

var earlierMark = regexp.MustCompile(`\.merged-\w+$`)
