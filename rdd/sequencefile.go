package rdd

import (
	"bufio"
	"cmp"
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/sink"
	"github.com/rddbatch/rddbatch/source"
)

// Writable is the types that stand for Hadoop's Writable classes:
//
//	string      Text
//	[]byte      BytesWritable
//	int32       IntWritable
//	int, int64  LongWritable
//	float32     FloatWritable
//	float64     DoubleWritable
//	bool        BooleanWritable
//	struct{}    NullWritable
//
// A class may also be read as any type that holds all its values: Text and
// BytesWritable as each other's, IntWritable, VIntWritable and VLongWritable as
// int or int64, and FloatWritable as float64. A struct{} skips any class.
type Writable interface {
	string | []byte | int | int32 | int64 | float32 | float64 | bool | struct{}
}

// SequenceFile returns the records of Hadoop's SequenceFiles, with any
// compression. The paths are as for [TextFile].
func SequenceFile[K, V Writable](s *Session, paths ...string) *Dataset[Pair[K, V]] {
	return ReadFiles(s, Format[Pair[K, V]]{Name: "SequenceFile", Read: readSequenceFile[K, V]}, paths...)
}

func readSequenceFile[K, V Writable](t *Task, store source.Store, piece inputsplit.Piece, yield func(Pair[K, V]) bool) error {
	var parseKey func([]byte) (K, error)
	var parseValue func([]byte) (V, error)
	var keyErr, valueErr error
	err := sequence.Read(t, store, piece.File.File, piece.Offset, piece.Length, func(batch *sequence.Batch) bool {
		if parseKey == nil {
			parseKey, keyErr = sequence.ParserFor[K](batch.Header.KeyClass)
			parseValue, valueErr = sequence.ParserFor[V](batch.Header.ValueClass)
		}
		for i := 0; i < batch.Len() && keyErr == nil && valueErr == nil; i++ {
			var pair Pair[K, V]
			key, value := batch.Record(i)
			pair.Key, keyErr = parseKey(key)
			pair.Value, valueErr = parseValue(value)
			if keyErr != nil || valueErr != nil || !yield(pair) {
				return false
			}
		}
		return keyErr == nil && valueErr == nil
	})
	if keyErr != nil {
		return Permanent(fmt.Errorf("%s: a key: %w", piece.URL, keyErr))
	} else if valueErr != nil {
		return Permanent(fmt.Errorf("%s: a value: %w", piece.URL, valueErr))
	}
	return err
}

// SaveSequenceFile writes d to a folder of part files as [AsSequenceFile]
// describes, and publishes it as [Save] does.
func SaveSequenceFile[K, V Writable](ctx context.Context, d *Dataset[Pair[K, V]], path string, opts ...sink.Option) error {
	return Save(ctx, AsSequenceFile(d).To(path, opts...))
}

// AsSequenceFile returns d as Hadoop's SequenceFiles. Under [sink.Compression]
// they are compressed by the block, and so can still be split.
func AsSequenceFile[K, V Writable](d *Dataset[Pair[K, V]]) Files {
	files, err := sequenceWriter().call(d.session, &nodeHandle{d.node})
	files.parts.refuse(err)
	return files
}

func sequenceWriter() *builder[*nodeHandle, Files] {
	return ownBuilder("AsSequenceFile", func(_ *Session, d *nodeHandle) Files { return ownFiles("AsSequenceFile", d.node, writeSequenceFile) })
}

func writeSequenceFile(t *Task, pair any, each func(func() bool) error, files *sink.Attempt) error {
	codec, err := compress.ByName(files.Compression())
	if err != nil {
		return err
	}
	file, err := files.CreateRaw(fmt.Sprintf("part-%05d", t.partition))
	if err != nil {
		return err
	}
	keyAt, valueAt, _ := splitPair(pair)
	keyClass, appendKey := sequence.AppenderOf(keyAt)
	valueClass, appendValue := sequence.AppenderOf(valueAt)
	buffered := bufio.NewWriterSize(file, 128<<10)
	w := sequence.NewWriter(t, buffered, sequence.Header{KeyClass: keyClass, ValueClass: valueClass, Codec: codec, Blocks: codec != nil})
	var key, value []byte
	var failure error
	err = each(func() bool {
		key, value = appendKey(key[:0]), appendValue(value[:0])
		failure = w.Append(key, value)
		return failure == nil
	})
	return cmp.Or(err, failure, w.Close(), buffered.Flush())
}
