package streaming

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/units"
)

// newNames maps the old names of properties to those of today. Tasks see both.
var newNames = map[string]string{
	"fs.default.name":                           "fs.defaultFS",
	"io.sort.factor":                            "mapreduce.task.io.sort.factor",
	"io.sort.mb":                                "mapreduce.task.io.sort.mb",
	"key.value.separator.in.input.line":         "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
	"map.input.file":                            "mapreduce.map.input.file",
	"map.input.length":                          "mapreduce.map.input.length",
	"map.input.start":                           "mapreduce.map.input.start",
	"map.output.key.field.separator":            "mapreduce.map.output.key.field.separator",
	"map.output.key.value.fields.spec":          "mapreduce.fieldsel.map.output.key.value.fields.spec",
	"mapred.cache.archives":                     "mapreduce.job.cache.archives",
	"mapred.cache.files":                        "mapreduce.job.cache.files",
	"mapred.compress.map.output":                "mapreduce.map.output.compress",
	"mapred.data.field.separator":               "mapreduce.fieldsel.data.field.separator",
	"mapred.input.dir":                          "mapreduce.input.fileinputformat.inputdir",
	"mapred.input.dir.recursive":                "mapreduce.input.fileinputformat.input.dir.recursive",
	"mapred.job.id":                             "mapreduce.job.id",
	"mapred.job.map.memory.mb":                  "mapreduce.map.memory.mb",
	"mapred.job.name":                           "mapreduce.job.name",
	"mapred.job.priority":                       "mapreduce.job.priority",
	"mapred.job.queue.name":                     "mapreduce.job.queuename",
	"mapred.job.reduce.memory.mb":               "mapreduce.reduce.memory.mb",
	"mapred.line.input.format.linespermap":      "mapreduce.input.lineinputformat.linespermap",
	"mapred.linerecordreader.maxlength":         "mapreduce.input.linerecordreader.line.maxlength",
	"mapred.map.tasks.speculative.execution":    "mapreduce.map.speculative",
	"mapred.reduce.tasks.speculative.execution": "mapreduce.reduce.speculative",
	"mapred.map.max.attempts":                   "mapreduce.map.maxattempts",
	"mapred.map.output.compression.codec":       "mapreduce.map.output.compress.codec",
	"mapred.map.tasks":                          "mapreduce.job.maps",
	"mapred.max.map.failures.percent":           "mapreduce.map.failures.maxpercent",
	"mapred.max.reduce.failures.percent":        "mapreduce.reduce.failures.maxpercent",
	"mapred.max.split.size":                     "mapreduce.input.fileinputformat.split.maxsize",
	"mapred.min.split.size":                     "mapreduce.input.fileinputformat.split.minsize",
	"mapred.output.compress":                    "mapreduce.output.fileoutputformat.compress",
	"mapred.output.compression.codec":           "mapreduce.output.fileoutputformat.compress.codec",
	"mapred.output.compression.type":            "mapreduce.output.fileoutputformat.compress.type",
	"mapred.output.dir":                         "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.class":                   "mapreduce.job.output.key.class",
	"mapred.output.key.comparator.class":        "mapreduce.job.output.key.comparator.class",
	"mapred.output.value.class":                 "mapreduce.job.output.value.class",
	"mapred.output.value.groupfn.class":         "mapreduce.job.output.group.comparator.class",
	"mapred.reduce.max.attempts":                "mapreduce.reduce.maxattempts",
	"mapred.reduce.tasks":                       "mapreduce.job.reduces",
	"mapred.task.id":                            "mapreduce.task.attempt.id",
	"mapred.task.is.map":                        "mapreduce.task.ismap",
	"mapred.task.partition":                     "mapreduce.task.partition",
	"mapred.task.timeout":                       "mapreduce.task.timeout",
	"mapred.text.key.comparator.options":        "mapreduce.partition.keycomparator.options",
	"mapred.text.key.partitioner.options":       "mapreduce.partition.keypartitioner.options",
	"mapred.textoutputformat.separator":         "mapreduce.output.textoutputformat.separator",
	"mapred.tip.id":                             "mapreduce.task.id",
	"mapred.work.output.dir":                    "mapreduce.task.output.dir",
	"mapreduce.job.counters.limit":              "mapreduce.job.counters.max",
	"reduce.output.key.value.fields.spec":       "mapreduce.fieldsel.reduce.output.key.value.fields.spec",
	"total.order.partitioner.path":              "mapreduce.totalorderpartitioner.path",
	"user.name":                                 "mapreduce.job.user.name",
}

// defaults are Hadoop's, for the properties that scripts are known to read.
var defaults = conf.Config{
	"mapreduce.job.name":           "streamjob",
	"mapreduce.job.queuename":      "default",
	"mapreduce.job.reduces":        "1",
	"mapreduce.map.maxattempts":    "4",
	"mapreduce.reduce.maxattempts": "4",
	"mapreduce.task.timeout":       "600000",
}

// properties are a job's settings, under their new names. The first value that
// is malformed is kept in err, so that many can be read before one check.
type properties struct {
	values conf.Config
	err    error
}

// loadProperties gathers the settings from the weakest source to the strongest.
func loadProperties(o options) (*properties, error) {
	p := &properties{values: maps.Clone(defaults)}
	site, err := conf.Load()
	if err != nil {
		return nil, err
	}
	p.setAll(site)
	for _, name := range slices.Concat(o["conf"], o["additionalconfspec"]) {
		file, err := conf.ReadFile(name)
		if err != nil {
			return nil, err
		}
		p.setAll(file)
	}
	p.setIfGiven("fs.defaultFS", cmp.Or(o.first("dfs"), o.first("fs")))
	if strings.EqualFold(o.first("jt"), "local") {
		p.set("mapreduce.framework.name", "local")
	} else {
		p.setIfGiven("yarn.resourcemanager.address", o.first("jt"))
	}
	for _, setting := range slices.Concat(o["D"], o["jobconf"]) {
		if name, value, ok := strings.Cut(setting, "="); ok {
			p.set(name, value)
		}
	}
	p.setIfGiven("mapreduce.job.reduces", o.first("numReduceTasks"))
	for _, stream := range []string{"map.input", "map.output", "reduce.input", "reduce.output"} {
		p.setIfGiven("stream."+stream, o.first("io"))
	}
	return p, nil
}

func (p *properties) set(name, value string) {
	name = strings.TrimSpace(name)
	p.values[cmp.Or(newNames[name], name)] = value
}

func (p *properties) setIfGiven(name, value string) {
	if value != "" {
		p.set(name, value)
	}
}

// setAll lets a new name beat an old one, since a file's order is not known.
func (p *properties) setAll(file conf.Config) {
	for name, value := range file {
		if _, beaten := file[newNames[name]]; !beaten {
			p.set(name, value)
		}
	}
}

// withOldNames returns a copy of values in which old names work too.
func withOldNames(values conf.Config) conf.Config {
	both := maps.Clone(values)
	for old, name := range newNames {
		if value, ok := values[name]; ok {
			both[old] = value
		}
	}
	return both
}

// expanded returns the values with their variables filled in.
func (p *properties) expanded() conf.Config {
	all, expanded := withOldNames(p.values), conf.Config{}
	for name, value := range p.values {
		expanded[name] = all.Expand(value)
	}
	return expanded
}

// text returns a value with its spaces. An empty one is unset.
func (p *properties) text(name, fallback string) string { return cmp.Or(p.values[name], fallback) }

func (p *properties) word(name string) string { return strings.TrimSpace(p.values[name]) }

// flag, like Hadoop, takes anything but true and false for unset.
func (p *properties) flag(name string, fallback bool) bool {
	value := strings.ToLower(p.word(name))
	return value == "true" || fallback && value != "false"
}

func (p *properties) number(name string, fallback int64) int64 {
	value, base := p.word(name), 10
	if value == "" {
		return fallback
	}
	if strings.Contains(strings.ToLower(value), "0x") {
		base = 0
	}
	n, err := strconv.ParseInt(value, base, 64)
	if err != nil {
		p.refuse(fmt.Errorf("%s is %q, which is not a whole number", name, value))
	}
	return n
}

// size reads a number of bytes such as 32M, and is 0 if unset.
func (p *properties) size(name string) int64 {
	if bytes, err := units.ParseSize(p.word(name)); err == nil {
		return bytes
	}
	return p.number(name, 0)
}

func (p *properties) count(name string, fallback int) int {
	return int(p.number(name, int64(fallback)))
}

func (p *properties) refuse(err error) { p.err = cmp.Or(p.err, err) }
