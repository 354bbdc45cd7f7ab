package streaming

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/process"
	"github.com/rddbatch/rddbatch/internal/streaming/record"
)

// runScript runs a step's command once. emit is called on another goroutine.
func (a *attempt) runScript(step Step, in record.Feed, emit record.Emit) error {
	if err := a.prepareFolder(); err != nil {
		return err
	}
	name := fmt.Sprintf("the %s `%s`", step.Role, process.Printable([]byte(step.Command)))
	args := splitCommand(step.Command)
	args[0] = a.findProgram(args[0])
	command := process.Command{
		Args: args, Dir: a.folder.Work, Env: a.env, Timeout: a.Scripts.Timeout, Stderr: a.reporter.read, Pool: &a.supervisors,
		Warn: func(message string) { a.reporter.warn(name + " " + message) },
	}
	err := command.Run(a.task,
		func(stdin io.Writer) error { return step.In.Encode(stdin, in) },
		func(stdout io.Reader) error { return step.Out.Decode(a.task, stdout, emit) })

	switch failure, failed := errors.AsType[*process.Error](err); {
	case failed && failure.Status > 0 && a.Scripts.IgnoreStatus:
		a.reporter.warn(name + " " + failure.How + ", which the job ignores")
	case failed:
		for i, line := range failure.Stderr {
			failure.Stderr[i] = []byte(a.reporter.conceal(string(line)))
		}
		return fmt.Errorf("%s %w", a.reporter.conceal(name), err)
	case err != nil:
		return fmt.Errorf("%s: %w", a.reporter.conceal(name), err)
	}
	return nil
}

// findProgram prefers a file in the task's folder to one on the PATH.
func (a *attempt) findProgram(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	shipped := filepath.Join(a.folder.Work, name)
	if info, err := os.Stat(shipped); err == nil && !info.IsDir() || strings.Contains(name, "/") {
		return shipped
	}
	return name
}

func (a *attempt) prepareFolder() (err error) {
	if a.env != nil {
		return nil
	}
	if a.folder, err = a.workspace.NewFolder(a.task); err != nil {
		return err
	}
	// The real output must not exist before it is published. This has its shape.
	a.sideDir = filepath.Join(a.folder.Root, "output", path.Base(a.OutputURI), "_temporary", "0", "_temporary", a.reporter.attempt)
	properties := a.taskProperties()
	withheld := withholdSecrets(properties)
	a.env = a.environment(withOldNames(properties))
	a.reporter.conceal = concealerOf(append(withheld, a.env...))
	return os.MkdirAll(a.sideDir, 0o700)
}

// longestVariable is Linux's limit on NAME=VALUE, past which no command starts.
const longestVariable = 128<<10 - 1

// environment returns ours, then the properties, then -cmdenv. The later wins.
func (a *attempt) environment(properties conf.Config) []string {
	env := os.Environ()
	for name, value := range properties {
		value = properties.Expand(value)
		if limit := a.Scripts.LongestValue; limit >= 0 {
			value = value[:min(len(value), limit)]
		}
		if variable := strings.Map(underscore, name) + "=" + value; value != "" {
			env = append(env, variable[:min(len(variable), longestVariable)])
		}
	}
	return append(append(env, a.Scripts.Env...), "PWD="+a.folder.Work, "TMPDIR="+a.folder.Temp)
}

func underscore(r rune) rune {
	if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
		return r
	}
	return '_'
}

func (a *attempt) taskProperties() map[string]string {
	all := maps.Clone(a.Properties)
	maps.Copy(all, map[string]string{
		"mapreduce.job.id":                            "job_" + a.ID,
		"mapreduce.job.maps":                          strconv.Itoa(len(a.Splits)),
		"mapreduce.job.user.name":                     conf.UserName(),
		"mapreduce.input.fileinputformat.inputdir":    a.InputURIs,
		"mapreduce.output.fileoutputformat.outputdir": a.OutputURI,
		"mapreduce.task.id":                           a.id.String(),
		"mapreduce.task.attempt.id":                   a.reporter.attempt,
		"mapreduce.task.partition":                    strconv.Itoa(a.id.number),
		"mapreduce.task.ismap":                        strconv.FormatBool(a.id.isMap),
		"mapreduce.task.output.dir":                   hadoopURI(a.sideDir),
	})
	if a.split != nil {
		start, length := a.Format.Range(a.split.Pieces[0])
		all["mapreduce.map.input.file"] = hadoopURI(a.split.Pieces[0].URL, a.Inputs...)
		all["mapreduce.map.input.start"] = strconv.FormatInt(start, 10)
		all["mapreduce.map.input.length"] = strconv.FormatInt(length, 10)
	}
	return all
}
