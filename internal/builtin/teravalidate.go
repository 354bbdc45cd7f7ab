package builtin

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"iter"
	"math/big"
	"path"

	"github.com/rddbatch/rddbatch/rdd"
)

// TeraErrors is the counter of the errors that [TeraValidate] reports.
const TeraErrors = "Misordered rows"

// TeraValidate returns a report on the rows at path: their checksum, and each
// place where a key is below the one before it.
var TeraValidate = rdd.Define("rddbatch teravalidate", func(s *rdd.Session, path string) (rdd.Files, error) {
	findings := rdd.SortByKey(rdd.FlatMap(rowBlocks(s, path), inspectRows), rdd.Partitions(1))
	return rdd.AsFiles(rdd.MapPartitions(findings, reportFindings), writePart("r")), nil
})

// A finding is the checksum of a block, or a run of rows whose keys do not fall.
// In the order of their places, the checksums come first.
type finding = rdd.Pair[place, findingDetails]

type place struct {
	url    string // empty for a checksum
	offset int64
}

type findingDetails struct {
	checksum    uint64
	first, last [keySize]byte
}

func inspectRows(block rowBlock) iter.Seq[finding] {
	return func(yield func(finding) bool) {
		key := func(at int) []byte { return block.rows[at : at+keySize] }
		start, checksum := 0, uint64(0)
		for at := 0; at < len(block.rows); at += rowSize {
			checksum += uint64(crc32.ChecksumIEEE(block.rows[at : at+rowSize]))
			next := at + rowSize
			if next < len(block.rows) && bytes.Compare(key(at), key(next)) <= 0 {
				continue
			}
			run := findingDetails{first: [keySize]byte(key(start)), last: [keySize]byte(key(at))}
			if !yield(finding{Key: place{block.url, block.offset + int64(start)}, Value: run}) {
				return
			}
			start = next
		}
		yield(finding{Value: findingDetails{checksum: checksum}})
	}
}

func reportFindings(t *rdd.Task, findings iter.Seq[finding], yield func([]byte) bool) error {
	var checksum big.Int
	var before finding
	out := lineWriter{yield: func(lines []byte) bool { return yield(append(lines, '\n')) }}
	for f := range findings {
		falls := bytes.Compare(before.Value.last[:], f.Value.first[:]) > 0
		switch {
		case f.Key.url == "":
			checksum.Add(&checksum, new(big.Int).SetUint64(f.Value.checksum))
			continue
		case before.Key.url == "":
			out.text = fmt.Appendf(out.text, "checksum\t%x\n", &checksum)
		case falls:
			t.Count(TeraErrors, 1)
			if out.text = appendFall(out.text, before, f); !out.endLine() {
				return nil
			}
		}
		before = f
	}
	out.flush()
	return nil
}

func appendFall(dst []byte, from, to finding) []byte {
	if from.Key.url == to.Key.url {
		return fmt.Appendf(dst, "error\tmisorder in %s between % x and % x", path.Base(to.Key.url), from.Value.last, to.Value.first)
	}
	return fmt.Appendf(dst, "error\tbad key partitioning:\n  file %s:end key % x\n  file %s:begin key % x",
		path.Base(from.Key.url), from.Value.last, path.Base(to.Key.url), to.Value.first)
}
