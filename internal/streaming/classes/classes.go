// Package classes holds the Java mappers and reducers that Streaming jobs name in
// place of a command, written anew. Each turns a feed of records into another, and
// keeps the quirks of Hadoop's that can show in the output.
package classes

import (
	"bytes"
	"context"
	"fmt"

	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scan"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/shuffle"
)

// A Class turns the records of one task into others.
type Class struct {
	// Schema is that of the output. It is zero if it is that of the input.
	Schema record.Schema

	run func(task Task, in record.Feed, out *record.Builder) error
}

// A Task is what a class may draw on: the memory of a context, and a disk to spill to.
type Task struct {
	Context context.Context
	Disk    *shuffle.Disk
}

// Run emits the result of all the records of in. A reducer needs them sorted.
func (c Class) Run(task Task, in record.Feed, emit record.Emit) error {
	if c.run == nil {
		return in(emit)
	}
	return record.Build(c.Schema, emit, func(out *record.Builder) error { return c.run(task, in, out) })
}

// The classes that have no settings.
var (
	Identity   = Class{}
	TokenCount = Class{countSchema, countTokens}
)

var (
	countSchema = record.Schema{Key: record.Text, Value: record.Long}
	blanks      = scan.NewSet(' ', '\t', '\n', '\r', '\f')
)

func countTokens(_ Task, in record.Feed, out *record.Builder) error {
	one := sequence.AppendLong(nil, 1)
	var line []byte
	var words []uint32
	return in.Each(func(s record.Schema, _, value []byte) (err error) {
		line = record.Decoded(s.Value.AppendString(line[:0], value))
		words = blanks.Fields(words[:0], line)
		for i := 0; i < len(words) && err == nil; i += 2 {
			err = out.Add(line[words[i]:words[i+1]], one)
		}
		return err
	})
}

// LongSum returns the class that sums the values of each key of the given class.
func LongSum(key *record.Class) Class {
	return Class{record.Schema{Key: key, Value: record.Long}, func(_ Task, in record.Feed, out *record.Builder) error {
		var sum longSum
		var result []byte
		return eachGroup(in, func([]byte) error { sum = 0; return nil }, sum.add, func(key []byte) error {
			result = sequence.AppendLong(result[:0], int64(sum))
			return out.Add(key, result)
		})
	}}
}

// eachGroup calls start and end around each run of equal keys, and add with the
// text of each of its values.
func eachGroup(in record.Feed, start, add, end func([]byte) error) error {
	var current, spelled []byte
	started := false
	err := in.Each(func(s record.Schema, key, value []byte) (err error) {
		if !started || !bytes.Equal(key, current) {
			if started {
				if err := end(current); err != nil {
					return err
				}
			}
			current, started = append(current[:0], key...), true
			err = start(current)
		}
		if s.Value != record.Text {
			spelled = s.Value.AppendString(spelled[:0], value)
			value = spelled
		}
		if err == nil {
			err = add(value)
		}
		if err != nil {
			return retry.Permanent(fmt.Errorf("key %.80q: %w", s.Key.AppendString(nil, key), err))
		}
		return nil
	})
	if err != nil || !started {
		return err
	}
	return end(current)
}
