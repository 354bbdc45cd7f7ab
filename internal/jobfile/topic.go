package jobfile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/jobfile/params"
	"github.com/rddbatch/rddbatch/internal/kafka"
	"github.com/rddbatch/rddbatch/internal/units"
)

var topicKeys = []string{
	"kafka", "topic", "since", "until", "allow_expired", "timeout", "tls", "tls_ca", "tls_cert", "tls_key", "sasl", "user", "password_env",
	"format", "header", "delimiter", "quote", "escape", "null_values", "decimal", "date_format", "timestamp_format",
}

// A topicFeed is a Kafka topic, with a row in each record's value.
type topicFeed struct {
	*job
	in     *input
	format tabular.ValueFormat
	names  []string // of the declared columns that are in the values
	topicListing
}

// A topicListing is what the driver hands on to the tasks. Only it can read the
// files of the topic's certificates.
type topicListing struct {
	Topic  kafka.Topic
	Ranges []kafka.Range
}

func loadTopic(j *job, in *input) feed {
	f, get := &topicFeed{job: j, in: in}, in.fields.Get
	f.Topic = kafka.Topic{
		Name: j.text(in.fields.Need("topic")), Since: f.loadTime(get("since")), Until: f.loadTime(get("until")),
		AllowExpired: get("allow_expired").Bool(false), TLS: get("tls").Bool(false),
	}
	for _, item := range in.at.List() {
		f.Topic.Brokers = append(f.Topic.Brokers, strings.Fields(strings.ReplaceAll(j.text(item), ",", " "))...)
	}
	if n := get("timeout"); n.Given() {
		var err error
		f.Topic.Timeout, err = units.ParseDuration(j.text(n))
		n.Check(err)
	}
	if get("sasl").Given() || get("user").Given() || get("password_env").Given() {
		f.Topic.SASL = kafka.Mechanisms()[in.fields.Need("sasl").OneOf("SASL mechanism", kafka.Mechanisms()...)]
		f.Topic.User, f.Topic.PasswordEnv = j.text(in.fields.Need("user")), j.text(in.fields.Need("password_env"))
	}
	f.loadFormat()
	return f
}

func (f *topicFeed) loadTime(n document.Node) time.Time {
	if !n.Given() {
		return time.Time{}
	}
	value, err := params.Parse("timestamp", f.text(n), f.zone)
	n.Check(err)
	return value.Value.(time.Time)
}

func (f *topicFeed) loadFormat() {
	in := f.in
	for _, c := range in.declared {
		if i := recordColumns().Index(c.Name); i < 0 {
			f.names = append(f.names, c.Name)
		} else if own := recordColumns()[i].Type; i != keyColumn && !c.Type.Equal(own) {
			c.at.Fail("%s is always of type %s", c.Name, own)
		} else if c.Type.Kind >= column.JSON {
			c.at.Fail("a key cannot be read as %s; read it as a string, and cast that", c.Type)
		}
	}
	in.kind = cmp.Or(loadKind(in.fields.Get("format")), registry.Text)
	in.options = f.loadFormatOptions(in.fields)
	in.options.Names = f.names
	var takesValues bool
	if f.format, takesValues = newFormat(in.kind, in.options, in.fields).(tabular.ValueFormat); !takesValues {
		in.fields.Get("format").Fail("the values of a topic can be text, csv, tsv or jsonl")
	}
	if in.fields.Get("header").Bool(false) {
		in.fields.Key("header").Fail("the values of a topic have no header")
	} else if in.kind != registry.Text && !in.kind.Schemaless && len(f.names) == 0 {
		in.fields.Get("format").Fail(`a topic has no header, so "columns" must list every column`)
	}
}

// topic returns the input's feed, if that is a topic.
func (in *input) topic() *topicFeed {
	f, _ := in.feed.(*topicFeed)
	return f
}

func (f *topicFeed) String() string { return f.Topic.String() }

func (f *topicFeed) list(l *lister) feedListing {
	f.readCertificates()
	var err error
	f.Ranges, err = f.Topic.Ranges(l.ctx)
	document.Abandon(err)
	listed := feedListing{Format: f.in.kind.Name, Identity: f.identity(), Topic: &f.topicListing, Extras: len(recordColumns()), Glanced: f.in.kind.Schemaless}

	config := l.session.Config()
	pieces := kafka.Split(f.Ranges, config.SplitSize, config.Cores*max(config.Workers, 1))
	if len(pieces) == 0 {
		pieces = f.Ranges[:1] // a day with no records is like an empty file, not a missing one
	}
	for _, r := range pieces {
		plan := noteCodec[kafka.Range]().Append(nil, &r)
		listed.Parts = append(listed.Parts, feedPart{Name: f.Topic.Place(r), Bytes: r.Bytes, Hosts: r.Hosts(), Plan: plan})
	}
	listed.Columns = slices.Concat(recordColumns(), f.glance(l, pieces[0]))
	return listed
}

func rangeOf(plan []byte) (r kafka.Range) {
	noteCodec[kafka.Range]().Decode(plan, &r, new(codec.Arena))
	return r
}

func (f *topicFeed) readCertificates() {
	for key, pem := range map[string]*string{"tls_ca": &f.Topic.CA, "tls_cert": &f.Topic.Cert, "tls_key": &f.Topic.Key} {
		if n := f.in.fields.Get(key); n.Given() {
			text, err := os.ReadFile(f.path(n))
			if n.Check(err); len(text) == 0 {
				n.Fail("the file is empty")
			}
			*pem = string(text)
		}
	}
}

// identity leaves out the offsets of a fixed time, which the job itself names. So a
// record that comes late cannot make a rerun append the whole day again.
func (f *topicFeed) identity() string {
	var ends []int64
	if f.Topic.Until.IsZero() {
		for _, r := range f.Ranges {
			ends = append(ends, r.End)
		}
	}
	return fmt.Sprintf("%x %d", f.Ranges[0].TopicID, ends)
}

// glance returns the columns of the values: for JSON, those of the first few.
func (f *topicFeed) glance(l *lister, first kafka.Range) (schema column.Schema) {
	const firstRows = 1000
	switch {
	case f.in.kind == registry.Text:
		return column.Schema{{Name: "line", Type: column.Of(column.String)}}
	case f.in.kind.Schemaless:
		first.End = min(first.End, first.Start+firstRows)
		schema, err := f.fields(l.ctx, f.format.(*jsonl.Format), first)
		document.Abandon(err)
		return schema
	}
	for _, name := range f.names {
		schema = append(schema, column.Field{Name: name, Type: undeclaredText})
	}
	return schema
}

// describe says what is to be read, for a dry run.
func (l *topicListing) describe() (text string) {
	for _, r := range l.Ranges {
		if r.Start < r.End {
			text += fmt.Sprintf("\n  offsets %d to %d of partition %d, about %s", r.Start, r.End-1, r.Partition, units.FormatSize(r.Bytes))
		}
	}
	return text
}
