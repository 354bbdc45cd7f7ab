// Package jobfile runs jobs that are written in YAML.
//
// A job is loaded (job.go, input.go, output.go), and its inputs are listed
// (listing.go, survey.go, and feed.go for those that are not files). Its steps then
// become relations, whose columns are checked as they are made (relation.go,
// steps*.go). Going back from the outputs, each relation learns which of its columns
// are needed, and filters sink towards the scans. What is left is built as an rdd
// graph of column batches, from plain data alone, so that workers can build the same
// (plan.go). run.go sees it through.
package jobfile

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/jobfile/params"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// An Error is a mistake in a job file.
type Error = document.Error

// A Script is a job file and what the command line adds to it. It is plain data.
type Script struct {
	Name, Text string
	Params     map[string]string

	// Mode and Compression, if set, override those of every output.
	Mode, Compression string
	Force             bool
}

// ReadScript reads a job file.
func ReadScript(name string) (Script, error) {
	file, err := os.Open(name)
	if err != nil {
		return Script{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), document.MaxBytes+1))
	if len(text) > document.MaxBytes {
		err = fmt.Errorf("%s is above the limit of 1 MB for a job file", name)
	}
	return Script{Name: name, Text: string(text)}, err
}

// A job is a script whose form has been checked. Its steps get their meaning
// only once the columns are known.
type job struct {
	Script
	root   document.Fields
	zone   *time.Location
	params params.Values

	inputs  []*input // named or not, in the order of the file
	named   map[string]*input
	byNode  map[document.Node]*input
	from    *input // nil if the first step is a union
	steps   []step
	badRows badRowPolicy
	outputs []*output
}

var jobKeys = []string{"params", "timezone", "inputs", "from", "steps", "bad_rows", "checks", "to", "outputs"}

// open reads as much of a script as its parameters' values depend on.
func (s Script) open() *job {
	j := &job{Script: s, root: document.Parse(s.Name, s.Text).Fields(jobKeys...), zone: time.UTC}
	if name := j.root.Get("timezone"); name.Given() {
		var err error
		if j.zone, err = time.LoadLocation(name.Text()); err != nil || j.zone == time.Local {
			name.Fail("unknown time zone %q; write one such as UTC or Europe/Berlin", name.Text())
		}
	}
	return j
}

// load checks the form of a script whose parameters each have one value.
func (s Script) load() *job {
	j := s.open()
	j.params, j.named, j.byNode = params.Values{}, map[string]*input{}, map[document.Node]*input{}
	for _, p := range j.declaredParams() {
		j.params[p.name] = j.parse(p, p.text)
	}
	inputs := j.root.Get("inputs").Entries()
	for _, entry := range inputs {
		j.named[entry.Key.Text()] = &input{name: entry.Key.Text()}
	}
	for _, entry := range inputs {
		j.loadInput(j.named[entry.Key.Text()], entry.Value)
	}
	if from := j.root.Get("from"); from.Given() {
		j.from = j.input(j.root.Need("from"))
	}
	j.steps = j.loadSteps(j.root.Get("steps"))
	if j.from == nil && (len(j.steps) == 0 || j.steps[0].kind.name != "union") {
		j.root.Fail(`the job needs "from", or a union as its first step`)
	}
	j.loadOutputs()
	j.loadBadRows(j.root.Get("bad_rows").Fields("max", "save"))
	return j
}

// A param is a declared parameter and the text that it was given.
type param struct {
	at               document.Node
	name, kind, text string
}

func (j *job) declaredParams() (declared []param) {
	var names []string
	for _, entry := range j.root.Get("params").Entries() {
		p, kind, fallback := param{at: entry.Key, name: entry.Key.Text()}, entry.Value, document.Node{}
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(p.name) {
			p.at.Fail("the name of a parameter is made of letters, digits and _")
		}
		if kind.IsMapping() {
			fields := kind.Fields("type", "default")
			kind, fallback = fields.Need("type"), fields.Get("default")
		}
		p.kind = params.Types[kind.OneOf("type", params.Types...)]
		var given bool
		if p.text, given = j.Params[p.name]; !given {
			p.text = fallback.Text()
		}
		declared, names = append(declared, p), append(names, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(j.Params)) {
		if !slices.Contains(names, name) {
			cmp.Or(j.root.Key("params"), j.root.Node).Fail("the job has no parameter %q%s", name, suggest.Hint(name, names))
		}
	}
	return declared
}

func (j *job) parse(p param, text string) params.Value {
	value, err := params.Parse(p.kind, text, j.zone)
	if err != nil {
		p.at.Fail("the parameter %s: %w; set it with -p %s=%s", p.name, err, p.name, strings.ToUpper(p.kind))
	}
	return value
}

// Runs returns the script once, or once for each day if a date parameter was
// given a range; varying then names that parameter. "Today" is settled here.
func (s Script) Runs() (runs []Script, varying string, err error) {
	err = document.Catch(func() {
		j, settled := s.open(), map[string]string{}
		days := []params.Value{{}}
		for _, p := range j.declaredParams() {
			from, to, isRange := strings.Cut(p.text, "..")
			if !isRange || p.kind != "date" {
				settled[p.name] = j.parse(p, p.text).Text
				continue
			}
			if varying != "" {
				p.at.Fail("only one parameter can be a range, and %s already is", varying)
			}
			var err error
			days, err = params.Range(j.parse(p, from), j.parse(p, to))
			p.at.Check(err)
			varying = p.name
		}
		for _, day := range days {
			if s.Params = maps.Clone(settled); varying != "" {
				s.Params[varying] = day.Text
			}
			runs = append(runs, s)
		}
		runs[0].load() // so that a backfill does not report one mistake for each day
	})
	return runs, varying, err
}

// text returns a single value with its parameters filled in.
func (j *job) text(n document.Node) string {
	text, err := j.params.Text(n.Text())
	n.Check(err)
	return text
}

// path is like text, for the path of something that the job writes.
func (j *job) path(n document.Node) string {
	path, err := j.params.Path(n.Text())
	n.Check(err)
	if path == "" {
		n.Fail("the path is empty")
	}
	return path
}

// count is like text, for a whole number.
func (j *job) count(n document.Node, least int64) int64 { return n.Count(j.text(n), least) }
