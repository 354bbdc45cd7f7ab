package main

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// A digest sums up an output, however it is cut into files.
type digest struct {
	lines int64
	hash  uint64
}

func (b *bench) digest(ctx context.Context, j job, w workload) (digest, error) {
	if !w.parquet {
		return digestOutput(j.out, w)
	}
	summary := j.out + "-summary"
	if err := b.runUntimed(ctx, python(duckdb, "sum_up_parquet"), j.out, summary); err != nil {
		return digest{}, err
	}
	return digestOutput(summary, w)
}

func digestOutput(dir string, w workload) (d digest, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && !strings.HasPrefix(entry.Name(), "_") && !strings.HasPrefix(entry.Name(), ".") {
			err = d.addFile(filepath.Join(dir, entry.Name()), w)
		}
	}
	return d, err
}

func (d *digest) addFile(name string, w workload) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 64<<20)
	if w.binaryRows {
		lines.Split(scanRows)
	}
	for lines.Scan() {
		line := lines.Bytes()
		if w.rounded {
			line = roundNumbers(line)
		}
		if w.ordered {
			d.hash *= 0x9e3779b97f4a7c15 // any large odd number makes position count
		}
		d.hash += xxhash.Sum64(line)
		d.lines++
	}
	return lines.Err()
}

// scanRows cuts terasort's output, in which a line feed ends nothing.
func scanRows(data []byte, atEOF bool) (advance int, row []byte, _ error) {
	if advance = min(len(data), lineBytes); advance == 0 || advance < lineBytes && !atEOF {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// roundNumbers spells the numbers among a line's fields as float32 would. That
// keeps about seven digits, and rarely has to round a short decimal at a tie.
func roundNumbers(line []byte) []byte {
	fields := bytes.Split(line, []byte("\t"))
	for i, field := range fields {
		if number, err := strconv.ParseFloat(string(field), 32); err == nil {
			fields[i] = strconv.AppendFloat(nil, number, 'g', -1, 32)
		}
	}
	return bytes.Join(fields, []byte("\t"))
}
