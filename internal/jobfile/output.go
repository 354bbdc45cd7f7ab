package jobfile

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/units"
	"github.com/rddbatch/rddbatch/sink"
)

// standardStream is the path of standard input and output.
const standardStream = "-"

// An output is where rows go, and the steps and checks that only they go through.
type output struct {
	at     document.Node
	fields document.Fields

	path        string
	destination sink.Output    // unless the path is standardStream
	kind        *registry.Kind // nil if it is to be that of the main input
	options     registry.Options
	fileSize    int64
	oneFile     bool
	steps       []step
}

var outputKeys = []string{
	"path", "format", "compression", "header", "delimiter", "partition_by", "sort_by", "file_size", "single_file", "mode",
	"steps", "checks",
}

func (j *job) loadOutputs() {
	list := j.root.Get("outputs")
	if to := j.root.Get("to"); to.Given() && list.Given() {
		j.root.Key("outputs").Fail(`a job has "to" or "outputs", not both`)
	} else if !list.Given() {
		list = j.root.Need("to")
	}
	for _, n := range list.List() {
		out := j.loadOutput(n)
		for _, earlier := range j.outputs {
			refuseOverlap(out.at, out.path, earlier.path)
		}
		j.outputs = append(j.outputs, out)
	}
	if len(j.outputs) == 0 {
		list.Fail("the job needs an output")
	}
}

// refuseOverlap gives a line to the overlaps that can be seen in the file. The
// sink finds the others.
func refuseOverlap(at document.Node, path, other string) {
	a, b := filepath.Clean(path)+"/", filepath.Clean(other)+"/"
	if strings.HasPrefix(a, b) || strings.HasPrefix(b, a) {
		at.Fail("this overlaps the output %s", other)
	}
}

func (j *job) loadOutput(n document.Node) *output {
	out := &output{at: n}
	if n.IsMapping() {
		out.fields = n.Fields(outputKeys...)
		out.at = out.fields.Need("path")
	}
	fields := out.fields
	out.path = j.path(out.at)
	out.kind = cmp.Or(loadKind(fields.Get("format")), registry.BySuffix(out.path))
	out.options = j.loadFormatOptions(fields)
	out.options.Compression = cmp.Or(j.Compression, strings.ToLower(fields.Get("compression").Text()))
	out.oneFile = fields.Get("single_file").Bool(false) || out.path == standardStream
	out.steps = j.loadSteps(fields.Get("steps"))
	if size := fields.Get("file_size"); size.Given() {
		var err error
		if out.fileSize, err = units.ParseSize(j.text(size)); err == nil && out.fileSize == 0 {
			size.Fail("the size must be above 0")
		}
		size.Check(err)
	}
	for _, key := range []string{"file_size", "partition_by"} {
		if out.oneFile && fields.Get(key).Given() {
			fields.Key(key).Fail("%q needs a folder of files, but this output is one file", key)
		}
	}
	if out.path != standardStream {
		var err error
		out.destination, err = sink.NewOutput(out.path, j.sinkOptions(out)...)
		n.Check(err)
	}
	return out
}

func (j *job) sinkOptions(out *output) []sink.Option {
	modeNode := out.fields.Get("mode")
	mode, err := sink.ParseMode(cmp.Or(j.Mode, strings.ToLower(modeNode.Text()), sink.Fail.String()))
	cmp.Or(modeNode, out.at).Check(err)
	options := []sink.Option{mode}
	if j.Force {
		options = append(options, sink.Force())
	}
	if out.options.Compression != "" {
		options = append(options, sink.Compression(out.options.Compression))
	}
	if out.oneFile {
		options = append(options, sink.SingleFile())
	}
	var names []string
	for _, name := range out.fields.Get("partition_by").List() {
		if strings.HasPrefix(name.Text(), "_") || strings.HasPrefix(name.Text(), ".") {
			name.Fail("readers skip folders whose names start with _ or a dot, so rename this column")
		}
		names = append(names, name.Text())
	}
	if names != nil {
		options = append(options, sink.PartitionBy(names...))
	}
	return options
}

// A badRowPolicy says how many bad rows a job may have, and where they go.
type badRowPolicy struct {
	count   int64   // in all inputs, unless there is a percent
	percent float64 // of each input
	save    string
}

func (j *job) loadBadRows(fields document.Fields) {
	most := fields.Get("max")
	if number, ok := strings.CutSuffix(j.text(most), "%"); ok {
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(percent >= 0 && percent <= 100) {
			most.Fail("a percentage from 0%% to 100%% belongs here")
		}
		j.badRows.percent = percent
	} else if most.Given() {
		j.badRows.count = j.count(most, 0)
	}
	if save := fields.Get("save"); save.Given() {
		j.badRows.save = j.path(save)
		for _, out := range j.outputs {
			refuseOverlap(save, j.badRows.save, out.path)
		}
	}
}
