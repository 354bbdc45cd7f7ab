package streaming

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/streaming/classes"
	"github.com/rddbatch/rddbatch/internal/streaming/input"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
)

// A Step is a mapper, a combiner or a reducer. The zero value is none.
type Step struct {
	Role string

	// Of a command:
	Command string
	In, Out record.Protocol

	// Of a Java class:
	Class     string
	Selection classes.FieldSelection
}

func (j *Job) readSteps(o options, p *properties) {
	mapper := cmp.Or(o.first("mapper"), p.word("mapred.mapper.class"), identityMapper)
	combiner := cmp.Or(o.first("combiner"), p.word("mapred.combiner.class"))
	reducer := cmp.Or(o.first("reducer"), p.word("mapred.reducer.class"), identityReducer)
	if strings.EqualFold(reducer, "aggregate") {
		combiner, reducer = aggregateCombiner, aggregateReducer
	}
	if reducer != "NONE" {
		j.Reducers = p.count("mapreduce.job.reduces", 1)
	}
	if j.Reducers < 0 || j.Reducers > mostReducers {
		p.refuse(fmt.Errorf("the number of reducers is %d, and not between 0 and %d", j.Reducers, mostReducers))
	}
	p.set("mapreduce.job.reduces", strconv.Itoa(j.Reducers))
	if name := p.word("stream.io.identifier.resolver.class"); name != "" {
		p.class("stream.io.identifier.resolver.class", name, []string{"org.apache.hadoop.streaming.io.IdentifierResolver"})
	}

	j.Mapper = j.readStep(p, "mapper", "map", mapper, mappers)
	plainText := j.Format.Kind == input.Text
	j.Mapper.In.OmitKey = j.Mapper.Command != "" && j.Mapper.In.IsText() && p.flag("stream.map.input.ignoreKey", plainText)
	j.Mapper.Selection.IsMapper, j.Mapper.Selection.OmitKey = true, plainText
	j.Format.OmitKeys = j.Mapper.In.OmitKey
	if j.Reducers > 0 {
		j.Reducer = j.readStep(p, "reducer", "reduce", reducer, reducers)
		if combiner != "" {
			j.Combiner = j.readStep(p, "combiner", "reduce", combiner, reducers)
		}
	}
	for _, step := range j.steps() {
		_, err := step.class(record.TextSchema)
		p.refuse(err)
	}
}

func (j *Job) steps() []Step { return []Step{j.Mapper, j.Combiner, j.Reducer} }

var className = regexp.MustCompile(`^([a-z]\w*\.)+[A-Z][\w$]*[a-z][\w$]*$`)

func (j *Job) readStep(p *properties, role, phase, value string, known []string) Step {
	if !className.MatchString(value) || j.isProgram(value) {
		if len(splitCommand(value)) == 0 {
			p.refuse(fmt.Errorf("-%s names no command", role))
		}
		return Step{Role: role, Command: value, In: readProtocol(p, phase, "input"), Out: readProtocol(p, phase, "output")}
	}
	return Step{Role: role, Class: p.class("-"+role, value, known), Selection: classes.FieldSelection{
		Separator: p.text("mapreduce.fieldsel.data.field.separator", "\t"),
		Spec:      p.text("mapreduce.fieldsel."+phase+".output.key.value.fields.spec", "0-:"),
	}}
}

// isProgram tells a script with a name like count.Rscript from a Java class.
func (j *Job) isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil || shippedAs(j.Scripts.Files, name) != nil || slices.Contains(localNames(), name)
}

// class returns the step's Java class, for input of the given schema.
func (s Step) class(in record.Schema) (classes.Class, error) {
	switch s.Class {
	case tokenCountMapper:
		return classes.TokenCount, nil
	case fieldSelection:
		return s.Selection.Class()
	case longSumReducer:
		return classes.LongSum(in.Key), nil
	case aggregateReducer:
		return classes.AggregateReducer, nil
	case aggregateCombiner:
		return classes.AggregateCombiner, nil
	}
	return classes.Identity, nil
}

// schema returns the classes that the step gives for those that it takes.
func (s Step) schema(in record.Schema) record.Schema {
	if s.Command != "" {
		return s.Out.Schema()
	}
	class, _ := s.class(in) // Parse has checked it
	return cmp.Or(class.Schema, in)
}
