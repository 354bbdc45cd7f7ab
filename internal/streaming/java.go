package streaming

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/streaming/input"
)

// The Java classes that a job may name.
const (
	mapred = "org.apache.hadoop.mapred."
	lib    = mapred + "lib."

	textInput = mapred + "TextInputFormat"
	xmlReader = "org.apache.hadoop.streaming.StreamXmlRecordReader"

	identityMapper    = lib + "IdentityMapper"
	tokenCountMapper  = lib + "TokenCountMapper"
	fieldSelection    = lib + "FieldSelectionMapReduce"
	identityReducer   = lib + "IdentityReducer"
	longSumReducer    = lib + "LongSumReducer"
	aggregateReducer  = lib + "aggregate.ValueAggregatorReducer"
	aggregateCombiner = lib + "aggregate.ValueAggregatorCombiner"

	hashPartitioner       = lib + "HashPartitioner"
	keyFieldPartitioner   = lib + "KeyFieldBasedPartitioner"
	totalOrderPartitioner = lib + "TotalOrderPartitioner"
	textComparator        = "org.apache.hadoop.io.Text$Comparator"

	textOutput     = mapred + "TextOutputFormat"
	sequenceOutput = mapred + "SequenceFileOutputFormat"
	nullOutput     = lib + "NullOutputFormat"
)

var (
	mappers     = []string{identityMapper, tokenCountMapper, fieldSelection}
	reducers    = []string{identityReducer, longSumReducer, fieldSelection, aggregateReducer, aggregateCombiner}
	comparators = []string{textComparator, lib + "KeyFieldBasedComparator", "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator"}

	inputFormats = kindsByClass{
		textInput:                                       input.Text,
		mapred + "KeyValueTextInputFormat":              input.KeyValueText,
		mapred + "SequenceFileInputFormat":              input.Sequence,
		mapred + "SequenceFileAsTextInputFormat":        input.SequenceAsText,
		lib + "NLineInputFormat":                        input.NLine,
		lib + "CombineTextInputFormat":                  input.CombineText,
		"org.apache.hadoop.streaming.StreamInputFormat": input.KeyValueText,
	}
)

type kindsByClass map[string]input.Kind

func (k kindsByClass) names() []string { return slices.Sorted(maps.Keys(k)) }

// class returns the one of the known classes that has the given full or short
// name, and refuses the job if there is none. where says what named it.
func (p *properties) class(where, name string, known []string) string {
	var short []string
	for _, class := range known {
		short = append(short, class[strings.LastIndex(class, ".")+1:])
		if name == class || name == short[len(short)-1] {
			return class
		}
	}
	err := fmt.Errorf("%s: the Java class %s cannot run here", where, name)
	if len(known) > 0 {
		err = fmt.Errorf("%w; those that can are %s, of org.apache.hadoop.mapred", err, strings.Join(slices.Compact(short), ", "))
	}
	p.refuse(err)
	return ""
}
