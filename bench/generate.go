package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A recordMaker appends record i of a file of about size bytes, or nothing to
// end the file early.
type recordMaker func(dst []byte, random *dice, i, size int64) []byte

// dice are the random numbers of a run of records.
type dice struct {
	*rand.Rand
	skewed bool
}

// key returns one of n keys. If they are skewed, key k comes about 1/k as often
// as the first.
func (d *dice) key(n int64) int64 {
	if d.skewed {
		return min(int64(math.Pow(float64(n+1), d.Float64())), n) - 1
	}
	return d.Int64N(n)
}

func (d *dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

// generated is a folder of files of random records.
func generated(name string, files map[string]recordMaker) input {
	return func(ctx context.Context, b *bench) (string, error) {
		return b.cached(b.inputName(name), func(dir string) (err error) {
			for file, next := range files {
				err = errors.Join(err, writeFile(filepath.Join(dir, file), func(w io.Writer) error {
					return b.writeRecords(ctx, w, next, 0, b.size)
				}))
			}
			return err
		})
	}
}

// inputName names the folder of an input that follows the seed.
func (b *bench) inputName(name string) string {
	if b.skewed {
		name += "-skewed"
	}
	return fmt.Sprintf("inputs/%s-%s-seed%d", name, label(b.size), b.seed)
}

// A chunk is consecutive records that have dice of their own, so that chunks can
// be made at the same time.
type chunk struct {
	data []byte
	ends []int
}

const chunkRecords = 10_000

// writeRecords writes about size bytes, and starts with the chunk of that number.
func (b *bench) writeRecords(ctx context.Context, w io.Writer, next recordMaker, number, size int64) error {
	chunks := make([]chunk, runtime.GOMAXPROCS(0))
	for ; ctx.Err() == nil; number += int64(len(chunks)) {
		var makers sync.WaitGroup
		for i := range chunks {
			makers.Go(func() { chunks[i] = b.makeChunk(chunks[i], next, number+int64(i)) })
		}
		makers.Wait()
		for _, c := range chunks {
			last, _ := slices.BinarySearch(c.ends, int(size))
			n, err := w.Write(c.data[:c.ends[min(last, chunkRecords-1)]])
			if size -= int64(n); n == 0 || size <= 0 || err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (b *bench) makeChunk(old chunk, next recordMaker, number int64) chunk {
	random := &dice{rand.New(rand.NewPCG(b.seed, uint64(number))), b.skewed}
	c := chunk{old.data[:0], old.ends[:0]}
	for i := range int64(chunkRecords) {
		c.data = next(c.data, random, number*chunkRecords+i, b.size)
		c.ends = append(c.ends, len(c.data))
	}
	return c
}

// appendRow puts a value in place of each @, several times faster than fmt.
func appendRow(dst []byte, template string, values ...any) []byte {
	for _, value := range values {
		var before string
		before, template, _ = strings.Cut(template, "@")
		switch dst = append(dst, before...); value := value.(type) {
		case string:
			dst = append(dst, value...)
		case int64:
			dst = strconv.AppendInt(dst, value, 10)
		case time.Time:
			dst = value.AppendFormat(dst, time.DateTime)
		default:
			panic("appendRow takes strings, int64s and times")
		}
	}
	return append(dst, template...)
}
