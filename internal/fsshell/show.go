package fsshell

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"

	"github.com/rddbatch/rddbatch/internal/format/avro"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/source"
)

// glimpse is how much -head and -tail show.
const glimpse = 1024

func (s *shell) cat(it item) error  { return s.copyTo(s.stdout, it) }
func (s *shell) head(it item) error { return s.read(it, 0, glimpse, to(s.stdout)) }
func (s *shell) tail(it item) error { return s.read(it, -glimpse, glimpse, to(s.stdout)) }

func (s *shell) copyTo(w io.Writer, it item) error { return s.read(it, 0, math.MaxInt64, to(w)) }

// read hands a range of a file to use. A negative offset counts from the end.
func (s *shell) read(it item, offset, length int64, use func(source.File, io.Reader) error) error {
	if it.unsized && offset == 0 {
		return s.readUnsized(it, length, use)
	}
	file, err := it.system.Stat(s.ctx, it.Path)
	if err != nil {
		return it.fail(err)
	}
	if offset < 0 {
		offset = max(file.Size+offset, 0)
	}
	r, err := it.system.Open(s.ctx, file, offset, min(length, file.Size-offset))
	if err != nil {
		return it.fail(err)
	}
	defer r.Close()
	return use(file, r)
}

func (s *shell) readUnsized(it item, length int64, use func(source.File, io.Reader) error) error {
	file, err := os.Open(it.Path)
	if err != nil {
		return it.fail(err)
	}
	defer file.Close()
	defer context.AfterFunc(s.ctx, func() { file.Close() })()
	return use(it.File, io.LimitReader(file, length))
}

func to(w io.Writer) func(source.File, io.Reader) error {
	return func(_ source.File, r io.Reader) error { return from(r)(w) }
}

func from(r io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.CopyBuffer(w, r, make([]byte, 256<<10))
		return err
	}
}

// text goes by a file's first bytes, and then by its suffix.
func (s *shell) text(it item) error {
	return s.read(it, 0, math.MaxInt64, func(file source.File, stored io.Reader) error {
		r := bufio.NewReader(stored)
		start, err := r.Peek(4)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		codec := compress.BySuffix(it.Path)
		switch {
		case bytes.HasPrefix(start, []byte("\x1f\x8b")):
			codec = compress.BySuffix(".gz")
		case len(start) == 4 && string(start[:3]) == sequence.Magic && start[3] < '\t': // a version, and no text
			return s.printSequence(it.system, file)
		case string(start) == "Obj\x01":
			return avro.WriteJSON(s.ctx, s.stdout, it.system, file)
		}
		if codec == nil || len(start) == 0 {
			return from(r)(s.stdout)
		}
		plain := codec.NewReader(r)
		defer plain.Close()
		return from(plain)(s.stdout)
	})
}

func (s *shell) printSequence(store source.Store, file source.File) error {
	header, err := sequence.ReadHeader(s.ctx, store, file)
	if err != nil {
		return err
	}
	spellKey, keyErr := sequence.FormatterFor(header.KeyClass)
	spellValue, valueErr := sequence.FormatterFor(header.ValueClass)
	if err = cmp.Or(keyErr, valueErr); err != nil {
		return err
	}
	readErr := sequence.Read(s.ctx, store, file, 0, file.Size, func(batch *sequence.Batch) bool {
		for i := 0; i < batch.Len() && err == nil; i++ {
			key, value := batch.Record(i)
			var line []byte
			if line, err = spellKey(s.stdout.AvailableBuffer(), key); err == nil {
				line, err = spellValue(append(line, '\t'), value)
			}
			if err == nil {
				_, err = s.stdout.Write(append(line, '\n'))
			}
		}
		return err == nil
	})
	return cmp.Or(err, readErr)
}
