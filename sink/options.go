package sink

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/compress"
)

// An Option says how an output is written. Of two that conflict the later wins.
type Option interface{ apply(*Output) }

type optionFunc func(*Output)

func (f optionFunc) apply(o *Output) { f(o) }

// A Mode is the [Option] that says what becomes of an output that exists.
type Mode int

const (
	// Fail refuses an output that exists. It is the default.
	Fail Mode = iota

	// Replace puts the result in place of the whole output.
	Replace

	// ReplacePartitions replaces the partitions that the result has rows for, and
	// keeps the others. It needs [PartitionBy].
	ReplacePartitions

	// Append adds the result to the output, unless the same job has already done
	// so with the same inputs.
	Append

	// SkipIfDone does nothing if the output is complete, and else replaces it.
	SkipIfDone
)

var modeNames = []string{"fail", "replace", "replace_partitions", "append", "skip_if_done"}

// ParseMode returns the mode that has the given name, such as "skip_if_done".
func ParseMode(name string) (Mode, error) {
	if i := slices.Index(modeNames, name); i >= 0 {
		return Mode(i), nil
	}
	return Fail, fmt.Errorf("unknown mode %q; the modes are %s", name, strings.Join(modeNames, ", "))
}

// String returns the name that [ParseMode] reads.
func (m Mode) String() string {
	if !m.isValid() {
		return fmt.Sprintf("Mode(%d)", int(m))
	}
	return modeNames[m]
}

func (m Mode) isValid() bool   { return m >= 0 && int(m) < len(modeNames) }
func (m Mode) apply(o *Output) { o.mode = m }

// Force lets a mode replace a folder that holds files which no job wrote.
func Force() Option { return optionFunc(func(o *Output) { o.force = true }) }

// Compression compresses the files with the named codec, such as "gzip".
func Compression(name string) Option { return optionFunc(func(o *Output) { o.compression = name }) }

// SingleFile makes the output one file in place of a folder of parts. Unless
// [Compression] is given, the file's suffix chooses the codec.
func SingleFile() Option { return optionFunc(func(o *Output) { o.single = true }) }

// PartitionBy puts the files in Hive-style folders, a level for each column.
func PartitionBy(columns ...string) Option {
	return optionFunc(func(o *Output) { o.columns = slices.Clone(columns) })
}

// NoMarker leaves out the _SUCCESS file.
func NoMarker() Option { return optionFunc(func(o *Output) { o.unmarked = true }) }

// An Output is a destination and its options.
type Output struct {
	url         string
	mode        Mode
	force       bool
	compression string
	single      bool
	columns     []string
	unmarked    bool
}

// NewOutput checks that the options go together. It touches no store.
func NewOutput(url string, options ...Option) (Output, error) {
	if url == "" {
		return Output{}, errors.New("the output path is empty")
	}
	o := Output{url: url}
	for _, option := range options {
		option.apply(&o)
	}
	if codec := compress.BySuffix(url); o.single && o.compression == "" && codec != nil {
		o.compression = codec.Name
	}
	if err := o.check(); err != nil {
		return Output{}, fmt.Errorf("output %s: %w", url, err)
	}
	return o, nil
}

func (o Output) check() error {
	codec, err := compress.ByName(o.compression)
	switch bySuffix := compress.BySuffix(o.url); {
	case err != nil:
		return err
	case !o.mode.isValid():
		return fmt.Errorf("unknown mode %s", o.mode)
	case o.single && bySuffix != nil && bySuffix != codec:
		return fmt.Errorf("the name says %s, but the compression is %s", bySuffix.Name, o.compression)
	case o.single && (len(o.columns) > 0 || o.mode == Append):
		return errors.New("a single file can be neither partitioned nor appended to")
	case o.mode == ReplacePartitions && len(o.columns) == 0:
		return errors.New("replace_partitions needs columns to partition by")
	case o.mode == SkipIfDone && o.unmarked && !o.single:
		return errors.New("skip_if_done needs the _SUCCESS marker")
	}
	for i, column := range o.columns {
		if column == "" || slices.Contains(o.columns[:i], column) {
			return fmt.Errorf("the partition column %q is empty or repeated", column)
		}
	}
	return nil
}

// Mode returns the output's mode.
func (o Output) Mode() Mode { return o.mode }

// shared reports whether runs on different partitions may hold the output at once.
func (o Output) shared() bool { return len(o.columns) > 0 && o.inPlace() }

// inPlace reports whether the mode keeps the output's folder and changes what is in it.
func (o Output) inPlace() bool { return o.mode == ReplacePartitions || o.mode == Append }
