// Package streaming runs Hadoop Streaming jobs, and writes the part files that
// Hadoop would.
//
// [Parse] turns Hadoop's arguments and properties into a [Job], which is plain
// data. [Job.Run] takes the output, lists the input into a [Plan], and builds an
// rdd graph from those two alone, so that any process can build the same:
//
//	splits → mapper → partition → (sort → combiner) → shuffle → reducer → parts
//
// A mapper, combiner or reducer is a [Step]: a command, or one of Hadoop's Java
// classes written anew. The shuffle knows no comparator. It is given Hadoop's
// partition of each record, and bytes that sort as Hadoop sorts its key.
package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/streaming/input"
	"github.com/rddbatch/rddbatch/internal/streaming/keyfield"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/internal/streaming/workspace"
)

// A Job is all that the arguments and the configuration say.
type Job struct {
	Arguments  map[string][]string // of each of Hadoop's options
	Properties conf.Config         // under their new names, and expanded

	Inputs     []string
	Subfolders inputsplit.Subfolders
	Format     input.Format

	// LocalBlockSize and S3BlockSize stand in where a store has no blocks.
	LocalBlockSize, S3BlockSize int64

	Mapper, Combiner, Reducer Step
	Reducers                  int
	Shuffling                 Shuffling
	Output                    Output

	Scripts                   Scripts
	MapRetries, ReduceRetries Retries
	TaskMB                    int // the memory of a task on a cluster
}

// Shuffling says where the mapper's records go, and in which order.
type Shuffling struct {
	Partitioner    string // a class
	PartitionSpecs keyfield.Specs
	CutsURL        string // of TotalOrderPartitioner
	OrderSpecs     keyfield.Specs
}

// Output says how the parts are written.
type Output struct {
	URL       string
	Format    string // a class
	Separator string
	Codec     string // by our name for it
	Blocks    bool   // whether a SequenceFile is compressed by block
	Lazy      bool
	Marked    bool // with _SUCCESS
}

// Scripts holds what all of a job's commands share.
type Scripts struct {
	Files          []workspace.File
	Env            []string
	LongestValue   int // of a property in the environment, unless negative
	Timeout        time.Duration
	IgnoreStatus   bool
	ReporterPrefix string
	MostCounters   int
	Verbose        bool // whether their stderr is logged
}

// Retries says how the tasks of one phase may fail, and whether a slow one may get a second copy.
type Retries struct {
	Attempts    int
	LostPercent int // of the tasks, which may fail for good
	Speculative bool
}

// mostReducers bounds the memory that each map needs before it has a record.
const mostReducers = 100_000

// Parse reads Hadoop Streaming's arguments and the configuration files. claim is
// shown the words from any other option on, and returns how many are its own.
func Parse(args []string, claim func(words []string) int) (*Job, error) {
	o, err := parseOptions(args, claim)
	switch {
	case err != nil:
		return nil, err
	case o.has("help") || o.has("info") || o.has("h"):
		return nil, ErrHelp
	case !o.has("input") || o.first("output") == "":
		return nil, errors.New("both -input and -output are required")
	}
	p, err := loadProperties(o)
	if err != nil {
		return nil, err
	}
	p.values = p.expanded()
	j := &Job{Arguments: o, Properties: p.values}
	j.readInput(o, p)
	j.readScripts(o, p)
	j.readSteps(o, p)
	j.readShuffling(o, p)
	j.readOutput(o, p)
	j.MapRetries, j.ReduceRetries = readRetries(p, "map"), readRetries(p, "reduce")
	j.TaskMB = readTaskMB(p)
	j.linkUnshipped(p)
	return j, p.err
}

func (j *Job) readInput(o options, p *properties) {
	const prefix = "mapreduce.input.fileinputformat."
	for _, list := range o["input"] {
		for _, path := range splitPaths(list) {
			j.Inputs = append(j.Inputs, p.values.Qualify(p.values.Expand(path)))
		}
	}
	switch j.Subfolders = inputsplit.Refuse; {
	case p.flag(prefix+"input.dir.recursive", false):
		j.Subfolders = inputsplit.Descend
	case p.flag(prefix+"input.dir.nonrecursive.ignore.subdirs", false):
		j.Subfolders = inputsplit.Ignore
	}

	j.LocalBlockSize, j.S3BlockSize = p.number("fs.local.block.size", 0), p.size("fs.s3a.block.size")

	f := &j.Format
	f.Kind = inputFormats[p.class("-inputformat", cmp.Or(o.first("inputformat"), textInput), inputFormats.names())]
	f.Splitting = inputsplit.HadoopOptions{Maps: p.count("mapreduce.job.maps", 2), MinSize: p.number(prefix+"split.minsize", 0)}
	f.Lines.SkipLength = p.count("mapreduce.input.linerecordreader.line.maxlength", 0)
	switch f.Kind {
	case input.Text, input.CombineText:
		f.Lines.Delimiter = p.text("textinputformat.record.delimiter", "")
		f.MaxSize = p.number(prefix+"split.maxsize", 0)
	case input.NLine:
		f.LinesPerMap = max(1, p.count("mapreduce.input.lineinputformat.linespermap", 1))
	case input.KeyValueText:
		first := []rune(p.text("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t"))[0]
		f.Separator = string([]byte{byte(first)})
	}
	if readsOwnWay := f.Kind == input.Text || f.Kind == input.NLine || f.Kind == input.CombineText; o.has("inputreader") && (!o.has("inputformat") || !readsOwnWay) {
		j.readInputReader(o.first("inputreader"), p)
	}
}

func (j *Job) readInputReader(spec string, p *properties) {
	const prefix = "stream.recordreader."
	items := strings.Split(spec, ",")
	p.class("-inputreader", items[0], []string{xmlReader})
	for _, item := range items[1:] {
		name, value, _ := strings.Cut(item, "=")
		p.set(prefix+name, value)
	}
	f := &j.Format
	f.Kind, f.Begin, f.End = input.XML, p.text(prefix+"begin", ""), p.text(prefix+"end", "")
	if f.Begin == "" || f.End == "" || p.flag(prefix+"slowmatch", false) {
		p.refuse(errors.New("-inputreader takes StreamXmlRecordReader,begin=TEXT,end=TEXT, and no slowmatch"))
	}
}

func (j *Job) readShuffling(o options, p *properties) {
	const comparator, grouping = "mapreduce.job.output.key.comparator.class", "mapreduce.job.output.group.comparator.class"
	s := &j.Shuffling
	specs := func(options string) keyfield.Specs {
		specs, err := keyfield.Parse(options, p.text("mapreduce.map.output.key.field.separator", "\t"))
		p.refuse(err)
		return specs
	}
	s.Partitioner = p.class("-partitioner", cmp.Or(o.first("partitioner"), p.word("mapred.partitioner.class"), hashPartitioner),
		[]string{hashPartitioner, keyFieldPartitioner, totalOrderPartitioner})
	switch fields := p.count("num.key.fields.for.partition", 0); {
	case j.Reducers < 2:
		s.Partitioner = hashPartitioner
	case s.Partitioner == totalOrderPartitioner:
		s.CutsURL = j.findCuts(p)
	case s.Partitioner == keyFieldPartitioner && fields > 0:
		s.PartitionSpecs = specs(fmt.Sprint("-k1,", fields))
	case s.Partitioner == keyFieldPartitioner:
		s.PartitionSpecs = specs(p.text("mapreduce.partition.keypartitioner.options", ""))
	}
	if j.Reducers == 0 {
		return
	}
	if p.class(comparator, cmp.Or(p.word(comparator), textComparator), comparators) != textComparator {
		s.OrderSpecs = specs(p.text("mapreduce.partition.keycomparator.options", ""))
	}
	if name := p.word(grouping); name != "" {
		p.class(grouping, name, nil)
	}
}

func (j *Job) readOutput(o options, p *properties) {
	const prefix = "mapreduce.output.fileoutputformat.compress"
	j.Output = Output{
		URL:       p.values.Qualify(p.values.Expand(o.first("output"))),
		Format:    p.class("-outputformat", cmp.Or(o.first("outputformat"), textOutput), []string{textOutput, sequenceOutput, nullOutput}),
		Separator: p.text("mapreduce.output.textoutputformat.separator", "\t"),
		Lazy:      o.has("lazyOutput"),
		Marked:    p.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true),
	}
	if !p.flag(prefix, false) {
		return
	}
	codec, err := compress.ByClass(cmp.Or(p.word(prefix+".codec"), "org.apache.hadoop.io.compress.DefaultCodec"))
	if err != nil {
		p.refuse(err)
		return
	}
	switch kind := cmp.Or(p.word(prefix+".type"), "RECORD"); {
	case j.Output.Format != sequenceOutput, kind == "RECORD", kind == "BLOCK":
		j.Output.Codec, j.Output.Blocks = codec.Name, kind == "BLOCK"
	case kind != "NONE":
		p.refuse(fmt.Errorf("%s.type is %q, and not NONE, RECORD or BLOCK", prefix, kind))
	}
}

func readRetries(p *properties, phase string) Retries {
	return Retries{
		Attempts:    max(1, p.count("mapreduce."+phase+".maxattempts", 4)),
		LostPercent: min(100, p.count("mapreduce."+phase+".failures.maxpercent", 0)),
		Speculative: p.flag("mapreduce."+phase+".speculative", true),
	}
}

func (j *Job) readScripts(o options, p *properties) {
	j.Scripts = Scripts{
		Files:          readShipped(o, p),
		LongestValue:   p.count("stream.jobconf.truncate.limit", -1),
		Timeout:        time.Duration(min(p.number("mapreduce.task.timeout", 0), 1<<40)) * time.Millisecond,
		IgnoreStatus:   !p.flag("stream.non.zero.exit.is.failure", true),
		ReporterPrefix: p.text("stream.stderr.reporter.prefix", "reporter:"),
		MostCounters:   p.count("mapreduce.job.counters.max", 120),
		Verbose:        o.has("verbose"),
	}
	for _, setting := range append(strings.Fields(p.word("stream.addenvironment")), o["cmdenv"]...) {
		if strings.Index(setting, "=") > 0 { // Hadoop too passes over the others
			j.Scripts.Env = append(j.Scripts.Env, p.values.Expand(setting))
		}
	}
}

func readProtocol(p *properties, phase, direction string) record.Protocol {
	stream := phase + "." + direction
	return record.Protocol{
		ID:        strings.ToLower(p.word("stream." + stream)),
		Separator: p.text("stream."+stream+".field.separator", "\t"),
		KeyFields: max(1, p.count("stream.num."+stream+".key.fields", 1)),
	}
}
