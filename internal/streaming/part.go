package streaming

import (
	"cmp"
	"fmt"
	"io"

	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/sink"
)

// writePart writes the task's part file, and the side files that its scripts left.
func (a *attempt) writePart(files *sink.Attempt, schema record.Schema, records record.Feed) error {
	codec, err := compress.ByName(a.Output.Codec)
	if err != nil {
		return err
	}
	p := &part{attempt: a, files: files, schema: schema, codec: codec, written: a.counter(bytesWritten)}
	emit := p.write
	if a.Output.Format == nullOutput {
		emit = func(*record.Batch) error { return nil }
	} else if !a.Output.Lazy {
		err = p.create()
	}
	if err == nil {
		err = records(emit)
	}
	if err = cmp.Or(err, p.close()); err != nil {
		return err
	}
	return a.collectSideFiles(func(name string, contents io.Reader) error {
		file, err := files.CreateRaw(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, contents)
		return cmp.Or(err, file.Close())
	})
}

// A part is a file of text or a SequenceFile.
type part struct {
	*attempt
	files   *sink.Attempt
	schema  record.Schema
	codec   *compress.Codec
	written *int64

	file     io.WriteCloser // nil until it is created
	encoder  io.WriteCloser // of compressed text
	sequence *sequence.Writer
	buffer   []byte
}

func (p *part) create() (err error) {
	name := fmt.Sprintf("part-%05d", p.id.number)
	if p.Output.Format == textOutput && p.codec != nil {
		name += p.codec.Suffix
	}
	switch p.file, err = p.files.CreateRaw(name); {
	case err != nil:
		return err
	case p.Output.Format == sequenceOutput:
		header := sequence.Header{KeyClass: p.schema.Key.Name, ValueClass: p.schema.Value.Name, Codec: p.codec, Blocks: p.Output.Blocks}
		p.sequence = sequence.NewWriter(p.task, p, header)
	case p.codec != nil:
		p.encoder = p.codec.NewTaskWriter(p.task, p)
	}
	return nil
}

// Write takes the bytes as they are stored.
func (p *part) Write(stored []byte) (int, error) {
	*p.written += int64(len(stored))
	return p.file.Write(stored)
}

func (p *part) write(b *record.Batch) (err error) {
	if p.file == nil && b.Len() > 0 {
		err = p.create()
	}
	if err != nil || p.file == nil {
		return err
	}
	if p.sequence == nil {
		p.buffer = b.AppendLines(p.buffer[:0], p.Output.Separator)
		_, err = cmp.Or[io.Writer](p.encoder, p).Write(p.buffer)
		return err
	}
	for i := 0; i < b.Len() && err == nil; i++ {
		p.buffer = b.Key.AppendSerialised(p.buffer[:0], b.Keys.At(i))
		keySize := len(p.buffer)
		p.buffer = b.Value.AppendSerialised(p.buffer, b.Values.At(i))
		err = p.sequence.Append(p.buffer[:keySize], p.buffer[keySize:])
	}
	return err
}

// close ends the contents. The sink closes the file, or discards it.
func (p *part) close() error {
	switch {
	case p.sequence != nil:
		return p.sequence.Close()
	case p.encoder != nil:
		return p.encoder.Close()
	}
	return nil
}
