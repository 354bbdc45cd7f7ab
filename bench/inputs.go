package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/rddbatch/rddbatch/internal/units"
)

// An input makes a workload's files unless they are there, and returns their folder.
type input func(context.Context, *bench) (dir string, err error)

// textInput is one file of real text.
func textInput(ctx context.Context, b *bench) (string, error) {
	return b.cached("inputs/text-"+label(b.size), func(dir string) error {
		return writeFile(dir+"/text.txt", func(w io.Writer) error { return b.writeCorpus(ctx, w) })
	})
}

// The inputs of the sorts are each one file of 100-byte lines of printable ASCII.
var (
	recordsInput    = generated("records", map[string]recordMaker{"records.txt": randomLine})
	presortedInput  = generated("presorted", map[string]recordMaker{"records.txt": risingLine})
	longPrefixInput = generated("long-prefix", map[string]recordMaker{"records.txt": urlLine})
)

const lineBytes = 100

func randomLine(dst []byte, random *dice, _, _ int64) []byte {
	return random.endLine(dst, len(dst))
}

func risingLine(dst []byte, random *dice, i, _ int64) []byte {
	return random.endLine(strconv.AppendInt(dst, 1e12+i, 10), len(dst))
}

// urlLine shares about 60 bytes with a quarter of the lines.
func urlLine(dst []byte, random *dice, _, _ int64) []byte {
	section := random.oneOf("archive", "catalogue", "downloads", "support")
	return random.endLine(appendRow(dst, "https://static.example.com/content/@/2026/assets/images/", section), len(dst))
}

// endLine fills up the line that begins at start.
func (d *dice) endLine(dst []byte, start int) []byte {
	for len(dst) < start+lineBytes-1 {
		dst = append(dst, ' '+byte(d.Uint32N('~'-' '+1)))
	}
	return append(dst, '\n')
}

// rowsInput is the rows of the sort benchmark.
func rowsInput(ctx context.Context, b *bench) (string, error) {
	return b.cached("inputs/rows-"+label(b.size), func(dir string) error {
		return runIn(ctx, "", "go", "run", "github.com/rddbatch/rddbatch/cmd/rddbatch",
			"teragen", fmt.Sprint(b.size/lineBytes), "file://"+dir, "--mode", "replace")
	})
}

// smallGzipInput is the first tenth of the text, cut at lines into gzip files.
func smallGzipInput(ctx context.Context, b *bench) (string, error) {
	textDir, err := textInput(ctx, b)
	if err != nil {
		return "", err
	}
	return b.cached(fmt.Sprintf("inputs/gzip-%s-%dfiles", label(b.size/10), b.files), func(dir string) error {
		text, err := os.Open(textDir + "/text.txt")
		if err != nil {
			return err
		}
		defer text.Close()
		lines, zipper := bufio.NewReader(text), gzip.NewWriter(nil)
		for i := 0; i < b.files && err == nil; i++ {
			err = writeFile(filepath.Join(dir, fmt.Sprintf("%06d.txt.gz", i)), func(w io.Writer) error {
				zipper.Reset(w)
				return errors.Join(copyLines(zipper, lines, b.size/10/int64(b.files)), zipper.Close(), ctx.Err())
			})
		}
		return err
	})
}

// copyLines copies size bytes and the rest of the line that they end in.
func copyLines(w io.Writer, r *bufio.Reader, size int64) error {
	if _, err := io.CopyN(w, r, size); err != nil {
		return err
	}
	rest, err := r.ReadBytes('\n')
	if err == nil {
		_, err = w.Write(rest)
	}
	return err
}

func writeFile(name string, fill func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	return errors.Join(fill(w), w.Flush(), file.Close())
}

// label spells a size for a folder's name.
func label(size int64) string { return strings.ReplaceAll(units.FormatSize(size), " ", "") }
