package jobfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/source"
)

// A feed is an input that is not files. Every process loads it from the job file,
// but only the driver lists it. From then on its parts stand in for files.
type feed interface {
	// String names it for people, without secrets.
	String() string

	// list fixes what is to be read. A fault abandons the plan.
	list(l *lister) feedListing

	// read calls yield with the rows of the part that has the given plan, until it
	// returns false. Of the request, only what concerns columns and rows is set.
	read(t *rdd.Task, plan []byte, r tabular.Request, yield func(*column.Batch) bool) error
}

// A feedKind is a kind of feed. Its first key says that an input is of that kind.
type feedKind struct {
	keys []string // besides "columns" and "steps"

	// load checks the form of in.fields. It must not connect to anything.
	load func(j *job, in *input) feed
}

func feedKinds() []feedKind {
	return []feedKind{
		{databaseKeys, loadDatabase},
		{topicKeys, loadTopic},
	}
}

// A feedListing is what the driver has learned of a feed. It is plain data.
type feedListing struct {
	// Format names the format that it is most like. That is also the format of an
	// output which gives none.
	Format  string
	Columns column.Schema

	// Extras is how many of the columns, from the first, are written only if they are
	// selected or declared. Glanced says that a survey may find more columns.
	Extras  int
	Glanced bool

	Topic *topicListing // of a topic

	// Unreadable says, by a column's name, why a job must not need it.
	Unreadable map[string]string

	// Parts are read by a task each. With none, the input counts as absent.
	Parts []feedPart

	// Identity is the same whenever a repeated append must add nothing. It is empty if
	// nothing tells whether the rows are the same; see [run.doubtRepeat].
	Identity string
}

// A feedPart is a partition of a feed.
type feedPart struct {
	Number int
	Name   string // of the place of a bad row
	Bytes  int64  // a rough size
	Hosts  []string
	Plan   []byte // for read
}

func (p feedPart) Index() int  { return p.Number }
func (p feedPart) Size() int64 { return p.Bytes }

// loadFeed loads an input if it is a feed.
func (j *job) loadFeed(in *input, n document.Node) (isFeed bool) {
	for _, kind := range feedKinds() {
		if slices.ContainsFunc(n.Entries(), func(e document.Entry) bool { return e.Key.Is(kind.keys[0]) }) {
			in.fields = n.Fields(slices.Concat(kind.keys, []string{"columns", "steps"})...)
			in.at, in.declared = in.fields.Need(kind.keys[0]), loadColumns(in.fields.Get("columns"))
			if in.feed = kind.load(j, in); in.name == "" {
				in.name = in.feed.String()
			}
			in.steps = j.loadSteps(in.fields.Get("steps"))
			return true
		}
	}
	return false
}

// feedKeys are the keys that make an input a feed.
func feedKeys() (keys []string) {
	for _, kind := range feedKinds() {
		keys = append(keys, kind.keys[0])
	}
	return keys
}

func (l *lister) listFeed(in *input) *listing {
	fed := in.feed.list(l)
	listed := &listing{Format: fed.Format, Columns: fed.Columns, Feed: &fed}
	for i, part := range fed.Parts {
		fed.Parts[i].Number = i
		file := inputsplit.File{URL: part.Name, File: source.File{Size: part.Bytes}}
		listed.Files = append(listed.Files, listedFile{File: file, Surveyed: !fed.Glanced})
	}
	return listed
}

func (l *listing) extras() int {
	if l.Feed == nil {
		return 0
	}
	return l.Feed.Extras
}

// refuseUnreadable fails if the job needs a column that a feed cannot give.
func (s *scan) refuseUnreadable() {
	for _, i := range s.neededColumns() {
		if reason := s.listing.Feed.Unreadable[s.columns[i].Name]; reason != "" {
			s.input.at.Fail("%s", reason)
		}
	}
}

// A feedSource is the [rdd.Source] of a scan of a feed.
type feedSource struct{ *scanReader }

func (s feedSource) Partitions(context.Context) ([]feedPart, error) { return s.listing.Feed.Parts, nil }

func (feedSource) PreferredLocations(p feedPart) rdd.Locations { return rdd.Locations{Hosts: p.Hosts} }

func (s feedSource) Compute(t *rdd.Task, p feedPart, yield func(*column.Batch) bool) error {
	return s.readWith(t, p.Number, s.request, yield, func(r tabular.Request, yield func(*column.Batch) bool) (tabular.Seam, error) {
		return tabular.Seam{}, s.input.feed.read(t, p.Plan, r, yield)
	})
}

func (s *scan) describeFeed() string {
	parts := fmt.Sprint("partitions: ", len(s.listing.Feed.Parts))
	if topic := s.listing.Feed.Topic; topic != nil {
		parts += topic.describe()
	}
	if name := s.input.feed.String(); name != s.input.name {
		return name + ", " + parts
	}
	return parts
}
