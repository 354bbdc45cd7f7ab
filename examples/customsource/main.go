// Customsource shows a dataset of your own, over files in a binary format. It
// finds the highest reading of each sensor.
//
//	go run ./examples/customsource IN OUT
//
// IN is a local folder. Its files are lists of readings, each a sensor's number
// and a value, as big-endian integers of four bytes.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

const (
	readingBytes = 8
	spanBytes    = 32 << 20
)

type reading = rdd.Pair[int32, int32]

// A span is a partition: a range of one file.
type span struct {
	index      int
	path       string
	start, end int64
}

func (s span) Index() int { return s.index }

// A folder is an [rdd.Source] of readings.
type folder string

func (f folder) Partitions(context.Context) (spans []span, _ error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		path := filepath.Join(string(f), entry.Name())
		file, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if file.Size()%readingBytes != 0 {
			return nil, fmt.Errorf("%s ends in the middle of a reading", path)
		}
		for start := int64(0); start < file.Size(); start += spanBytes {
			spans = append(spans, span{len(spans), path, start, min(start+spanBytes, file.Size())})
		}
	}
	return spans, err
}

func (folder) Compute(_ *rdd.Task, s span, yield func(reading) bool) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := make([]byte, 8192*readingBytes)
	for at := s.start; at < s.end; at += int64(len(buffer)) {
		data := buffer[:min(int64(len(buffer)), s.end-at)]
		if _, err := file.ReadAt(data, at); err != nil {
			return err
		}
		for ; len(data) > 0; data = data[readingBytes:] {
			if !yield(reading{Key: int32(binary.BigEndian.Uint32(data)), Value: int32(binary.BigEndian.Uint32(data[4:]))}) {
				return nil
			}
		}
	}
	return nil
}

func run(ctx context.Context, in, out string) error {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		return err
	}
	defer s.Close()

	readings := rdd.FromSource(s, folder(in))
	peaks := rdd.ReduceByKey(readings, func(a, b int32) int32 { return max(a, b) })
	return rdd.SaveText(ctx, peaks, out, sink.Replace)
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: customsource IN OUT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}
