package fsshell

import (
	"bufio"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/rddbatch/rddbatch/source"
)

// checksum prints what HDFS has for a file that was written with Hadoop's default
// settings: the MD5 of its blocks' MD5s, each over the CRCs of the block's chunks.
func (s *shell) checksum(it item) error {
	if _, ok := it.system.(hdfsSystem); !ok {
		s.printf("%s\tNONE\t\n", it.name)
		return nil
	}
	return s.read(it, 0, math.MaxInt64, func(file source.File, r io.Reader) error {
		var sums []byte
		for _, block := range file.Blocks {
			sum, err := blockChecksum(r, block.Length)
			if err != nil {
				return err
			}
			sums = append(sums, sum...)
		}
		// Hadoop hashes the whole of a buffer that has grown by doubling.
		padded := 2 * md5.Size
		for padded < len(sums) {
			padded *= 2
		}
		sums = append(sums, make([]byte, padded-len(sums))...)

		chunk, chunksPerBlock, crc := chunkSize, int64(0), "CRC32C"
		if len(file.Blocks) > 1 {
			chunksPerBlock = file.Blocks[0].Length / chunkSize
		} else if len(file.Blocks) == 0 {
			chunk, crc = 0, "CRC32"
		}
		algorithm := fmt.Sprintf("MD5-of-%dMD5-of-%d%s", chunksPerBlock, chunk, crc)
		s.printf("%s\t%s\t%08x%016x%x\n", it.name, algorithm, chunk, chunksPerBlock, md5.Sum(sums))
		return nil
	})
}

const chunkSize = 512

func blockChecksum(r io.Reader, length int64) ([]byte, error) {
	sum, table := md5.New(), crc32.MakeTable(crc32.Castagnoli)
	block := bufio.NewReaderSize(io.LimitReader(r, length), 256<<10)
	for buffer := make([]byte, chunkSize); length > 0; length -= chunkSize {
		chunk := buffer[:min(length, chunkSize)]
		if _, err := io.ReadFull(block, chunk); err != nil {
			return nil, err
		}
		sum.Write(binary.BigEndian.AppendUint32(buffer[:0], crc32.Checksum(chunk, table)))
	}
	return sum.Sum(nil), nil
}
