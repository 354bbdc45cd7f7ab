package jobfile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/rdd"
)

// Tasks tell the driver of what they have met in notes. A note travels as the
// name of a counter, so it arrives from any process, only from an attempt that
// succeeded, and once however often its partition is computed. Names that start
// with a NUL are not shown to users.

func notePrefix[T any](round int) string {
	return fmt.Sprintf("\x00%s %d ", reflect.TypeFor[T]().Name(), round)
}

func noteCodec[T any]() *codec.ValueCodec[T] {
	values, err := codec.Value[T]()
	if err != nil {
		panic(err) // notes are plain data
	}
	return values
}

// report sends a note, unless the task only samples rows that another will read.
func report[T any](t *rdd.Task, round int, note T) {
	if !meter.IsSampling(t) {
		t.Count(string(noteCodec[T]().Append([]byte(notePrefix[T](round)), &note)), 1)
	}
}

// notesOf returns the notes of one type from one round of a job.
func notesOf[T any](s *rdd.Session, round int) []T { return notesAmong[T](s.Counters(), round) }

func notesAmong[T any](counters map[string]int64, round int) (notes []T) {
	prefix, arena := notePrefix[T](round), new(codec.Arena)
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		if encoded, ok := strings.CutPrefix(name, prefix); ok {
			notes = append(notes, *new(T))
			noteCodec[T]().Decode([]byte(encoded), &notes[len(notes)-1], arena)
		}
	}
	return notes
}

// A fileRef names one file of one scan. They rise in the order in which the job
// takes up its inputs.
type fileRef int64

func (s *scan) ref(file int) fileRef { return fileRef(s.number)<<32 | fileRef(file) }

func (r fileRef) scan() int { return int(r >> 32) }
func (r fileRef) file() int { return int(uint32(r)) }
