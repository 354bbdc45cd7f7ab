package jsonvalue

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

// A Step leads into an object by a key, or into an array by an index.
type Step struct {
	Key           string
	Index         int // from the end, if negative
	ByKey, ByItem bool
}

// ParsePath reads a path as DuckDB does: $.a."b c"[0][#-1], /a/0, or one key.
func ParsePath(path string) (steps []Step, err error) {
	if rest, isPointer := strings.CutPrefix(path, "/"); isPointer {
		for key := range strings.SplitSeq(rest, "/") {
			index, err := strconv.ParseUint(key, 10, 31)
			steps = append(steps, Step{strings.NewReplacer("~1", "/", "~0", "~").Replace(key), int(index), true, err == nil})
		}
		return steps, nil
	}
	rest, isPath := strings.CutPrefix(path, "$")
	if !isPath && path != "" {
		return []Step{{Key: path, ByKey: true}}, nil
	}
	step := regexp.MustCompile(`^(?:\."([^"]*)"|\.([^.\["*][^.\[]*)|\[(\d{1,9})\]|\[#?(-\d{1,9})\])`)
	for rest != "" {
		parts := step.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("cannot read the JSON path %q at %q: write it like $.items[0].name", path, rest)
		}
		index, err := strconv.Atoi(parts[3] + parts[4])
		steps, rest = append(steps, Step{parts[1] + parts[2], index, err != nil, err == nil}), rest[len(parts[0]):]
	}
	return steps, nil
}

// An Extractor finds the value at a path. It is not safe for concurrent use.
type Extractor struct {
	decoder *Decoder
	steps   []Step
	items   []uint
	key     []byte
}

// NewExtractor returns an extractor for a path that [ParsePath] gave.
func NewExtractor(steps []Step) *Extractor {
	return &Extractor{decoder: NewDecoder(stringType, spelling.Options{}), steps: steps}
}

// Text returns, as a String, the text of the value at the path in each row of
// src, or null. A row that is not JSON is appended to failures.
func (e *Extractor) Text(src *column.Vector, failures []spelling.Failure) (*column.Vector, []spelling.Failure) {
	d := e.decoder
	d.loadCopy(src)
	d.isUTF8 = true
	d.root.resize(0, src.Len)
	for d.row = 0; d.row < src.Len; d.row++ {
		err := d.whole(uint(d.bounds[2*d.row]), uint(d.bounds[2*d.row+1]), d.root)
		at, found := uint(d.root.tokens[d.row].start), err == nil
		if d.root.forget(d.row); err != nil {
			failures = append(failures, spelling.Failure{Row: d.row, Err: err})
		}
		for i := 0; found && i < len(e.steps); i++ {
			at, found = e.take(e.steps[i], at)
		}
		if found {
			d.note(at, d.root)
		}
	}
	return d.root.out, d.convert(d.root, src.Len, failures)
}

// take moves from the start of a valid value to the start of a part of it.
func (e *Extractor) take(step Step, at uint) (start uint, found bool) {
	d := e.decoder
	switch opener := d.data[at]; {
	case opener == '{' && step.ByKey:
		for at, found = d.nextItem(at); found; at, found = d.nextItem(d.value(at, &d.anonymous)) {
			end := d.string(at)
			e.key = appendUnescaped(e.key[:0], d.data[at+1:end-1])
			if at, _ = d.nextItem(end); string(e.key) == step.Key {
				return at, true
			}
		}
	case opener == '[' && step.ByItem:
		e.items = e.items[:0]
		for at, found = d.nextItem(at); found; at, found = d.nextItem(d.value(at, &d.anonymous)) {
			e.items = append(e.items, at)
		}
		if step.Index < 0 {
			step.Index += len(e.items)
		}
		if uint(step.Index) < uint(len(e.items)) {
			return e.items[step.Index], true
		}
	}
	return 0, false
}
