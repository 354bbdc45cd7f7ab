package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/rddbatch/rddbatch/internal/units"
)

// textInput is one file of real text.
func textInput(ctx context.Context, b *bench) (string, error) {
	return b.cached("inputs/text-"+label(b.size), func(dir string) error {
		return writeFile(dir+"/text.txt", func(w io.Writer) error { return b.writeCorpus(ctx, w) })
	})
}

// recordsInput is one file of 100-byte lines of random printable ASCII.
func recordsInput(ctx context.Context, b *bench) (string, error) {
	return b.cached(fmt.Sprintf("inputs/records-%s-seed%d", label(b.size), b.seed), func(dir string) error {
		random := rand.New(rand.NewPCG(b.seed, 0))
		return writeFile(dir+"/records.txt", func(w io.Writer) (err error) {
			line := [100]byte{99: '\n'}
			for left := b.size; left > 0 && err == nil && ctx.Err() == nil; left -= int64(len(line)) {
				for i := range line[:99] {
					line[i] = ' ' + byte(random.Uint32N('~'-' '+1))
				}
				_, err = w.Write(line[:])
			}
			return errors.Join(err, ctx.Err())
		})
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
