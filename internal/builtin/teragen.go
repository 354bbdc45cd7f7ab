package builtin

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/rddbatch/rddbatch/rdd"
)

// TeraChecksum is the counter of the sum of the CRC-32s of the rows of [TeraGen].
const TeraChecksum = "CHECKSUM"

// A TeraGenJob is the argument of [TeraGen].
type TeraGenJob struct {
	Rows  int64
	Parts int
}

// TeraGen returns the first rows of the sort benchmark, in parts of equal size.
var TeraGen = rdd.Define("rddbatch teragen", func(s *rdd.Session, job TeraGenJob) (rdd.Files, error) {
	return rdd.AsFiles(rdd.FromSource(s, generator{uint64(job.Rows), uint64(job.Parts)}), writePart("m")), nil
})

// A generator is the [rdd.Source] of blocks of rows.
type generator struct{ rows, parts uint64 }

type partNumber int

func (n partNumber) Index() int { return int(n) }

func (g generator) Partitions(context.Context) ([]partNumber, error) {
	parts := make([]partNumber, g.parts)
	for i := range parts {
		parts[i] = partNumber(i)
	}
	return parts, nil
}

// firstRow rounds rows × part / parts up.
func (g generator) firstRow(part partNumber) uint64 {
	return g.rows/g.parts*uint64(part) + (g.rows%g.parts*uint64(part)+g.parts-1)/g.parts
}

func (g generator) Compute(t *rdd.Task, part partNumber, yield func([]byte) bool) error {
	row, end := g.firstRow(part), g.firstRow(part+1)
	x, buffer := randomAfter(row), make([]byte, rowsPerBlock*rowSize)
	for row < end && t.Err() == nil {
		block, checksum := buffer[:min(rowsPerBlock, end-row)*rowSize], int64(0)
		for rest := block; len(rest) > 0; rest, row = rest[rowSize:], row+1 {
			x = randomStep.apply(x)
			fillRow((*[rowSize]byte)(rest), row, x)
		}
		for rest := block; len(rest) > 0; rest = rest[rowSize:] {
			checksum += int64(crc32.ChecksumIEEE(rest[:rowSize]))
		}
		if t.Count(TeraChecksum, checksum); !yield(block) {
			return nil
		}
	}
	return context.Cause(t)
}

func fillRow(row *[rowSize]byte, number uint64, x uint128) {
	const digits = "0123456789ABCDEF"
	binary.BigEndian.PutUint64(row[0:], x.high)
	binary.BigEndian.PutUint16(row[8:], uint16(x.low>>48))
	copy(row[keySize:], "\x00\x110000000000000000")
	for i := range 16 {
		row[43-i] = digits[number>>(4*i)&15]
	}
	copy(row[44:], "\x88\x99\xAA\xBB")
	for i := range 12 {
		binary.BigEndian.PutUint32(row[92-4*i:], uint32(digits[x.low>>(4*i)&15])*0x01010101)
	}
	copy(row[96:], "\xCC\xDD\xEE\xFF")
}

type uint128 struct{ high, low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return uint128{a.high + b.high + carry, low}
}

func (a uint128) times(b uint128) uint128 {
	high, low := bits.Mul64(a.low, b.low)
	return uint128{high + a.high*b.low + a.low*b.high, low}
}

// A step takes x to factor × x + addend, modulo 2¹²⁸.
type step struct{ factor, addend uint128 }

var randomStep = step{uint128{0x2360ed051fc65da4, 0x4385df649fccf645}, uint128{0x4a696d4772617952, 0x4950202020202001}}

func (s step) apply(x uint128) uint128 { return s.factor.times(x).plus(s.addend) }

// randomAfter returns where n steps lead from 0, by doubling the step.
func randomAfter(n uint64) (x uint128) {
	for s := randomStep; n > 0; s, n = (step{s.factor.times(s.factor), s.apply(s.addend)}), n>>1 {
		if n&1 != 0 {
			x = s.apply(x)
		}
	}
	return x
}
