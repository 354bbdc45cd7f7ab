package compact

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/source"
)

// traits say which other files a file can be merged with.
type traits struct {
	kind      *registry.Kind // nil if it must be left alone
	signature string
	preamble  int
	empty     bool // text with nothing in it, which goes with any signature
	unsure    bool // whether its first row might be data rather than a header
}

// atOnce is how many files are read in parallel, to hide a store's latency.
const atOnce = 16

// inspectAll learns the traits of those files that are new to it.
func (c *compaction) inspectAll(ctx context.Context, files []source.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file source.File) bool { return c.ours[file.Path] != nil })
	found, reasons := make([]traits, len(files)), make([]error, len(files))
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(atOnce, len(files)) {
		group.Go(func() error {
			in := inspector{compaction: c, formats: map[*registry.Kind]tabular.Format{}}
			for i := int(taken.Add(1)) - 1; i < len(files); i = int(taken.Add(1)) - 1 {
				found[i], reasons[i] = in.inspect(ctx, files[i])
				if _, harmless := errors.AsType[unsuited](reasons[i]); reasons[i] != nil && !harmless {
					return reasons[i]
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// One file that shows a row to be a header speaks for all that start with it.
	shown := map[string]bool{}
	for _, t := range found {
		shown[t.signature] = shown[t.signature] || !t.unsure
	}
	for i, file := range files {
		if found[i].unsure && !shown[found[i].signature] {
			reasons[i] = errUnsureOfHeader
		}
		if c.ours[file.Path] = &found[i]; reasons[i] != nil {
			found[i].kind = nil
			c.Skipped = append(c.Skipped, fmt.Sprintf("%s: %v", c.store.URL(file.Path), reasons[i]))
		}
	}
	return nil
}

// unsuited is the reason to leave a file alone.
type unsuited string

func (u unsuited) Error() string { return string(u) }

// An inspector looks at one file after the other.
type inspector struct {
	*compaction
	buffer  []byte
	formats map[*registry.Kind]tabular.Format
}

// statedKind may be nil.
func (c *compaction) statedKind(file source.File) *registry.Kind {
	return cmp.Or(c.Format, registry.BySuffix(file.Path))
}

// plainExtensions are those of text, beyond the ones that the registry knows.
var plainExtensions = []string{"", ".log", ".out"}

func (in *inspector) inspect(ctx context.Context, file source.File) (t traits, err error) {
	var head []byte
	if t.kind = in.statedKind(file); t.kind == nil || !t.kind.Typed {
		if in.buffer == nil {
			in.buffer = make([]byte, textual.HeadSize+len(textual.ByteOrderMark)+1)
		}
		if head, err = registry.Head(ctx, in.store, file, in.buffer); err != nil {
			return t, err
		}
		t.kind = cmp.Or(registry.ByContents(head), t.kind)
	}
	if _, extension, _ := cutName(file.Path); t.kind == nil && !slices.Contains(plainExtensions, strings.ToLower(extension)) {
		return t, unsuited("its name does not say what it holds; give --format")
	}
	t.kind = cmp.Or(t.kind, registry.Text)
	if in.formats[t.kind] == nil {
		if in.formats[t.kind], err = t.kind.New(registry.Options{Options: csv.Options{NoHeader: in.NoHeader}}); err != nil {
			return t, err
		}
	}
	format, binary := in.formats[t.kind].(tabular.Mergeable)
	switch {
	case !binary:
		err = in.inspectText(&t, head)
	case file.Size == 0:
		err = unsuited("it is empty, which no " + t.kind.Name + " file can be")
	default:
		t.signature, err = format.Signature(ctx, in.store, file)
	}
	return t, err
}

func (in *inspector) inspectText(t *traits, head []byte) error {
	text := bytes.TrimPrefix(head, textual.ByteOrderMark)
	t.preamble, t.empty = len(head)-len(text), len(text) == 0
	final := len(head) < len(in.buffer)
	format, isCSV := in.formats[t.kind].(*csv.Format)
	switch {
	case t.empty:
	case bytes.IndexByte(text, 0) >= 0:
		return unsuited("it has NUL bytes, so it is binary or UTF-16")
	case t.kind.Schemaless && !startsWithObjectLine(text, final):
		return unsuited("it is a JSON document, not an object on each line")
	case isCSV:
		preamble, err := format.Preamble(text, final)
		if err != nil {
			return unsuited(err.Error())
		}
		t.unsure = preamble.Header != nil && !in.Header && !showsHeader(preamble)
		t.signature, t.preamble = preamble.Signature, t.preamble+preamble.Length
	}
	return nil
}

func startsWithObjectLine(text []byte, final bool) bool {
	line, _, ended := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '{' && (line[len(line)-1] == '}' || !ended && !final)
}
