package jobfile

import (
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/database"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/jobfile/params"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

var databaseKeys = []string{"database", "table", "query", "split_by", "connections", "password_env", "decimal", "date_format", "timestamp_format"}

// A databaseFeed is a table or a query.
type databaseFeed struct {
	*database.Reader
	input *input
}

func loadDatabase(j *job, in *input) feed {
	get := in.fields.Get
	settings := database.Input{
		URL: j.text(in.at), PasswordEnv: j.text(get("password_env")), Spelling: j.loadFormatOptions(in.fields).Spelling,
		Table: j.text(get("table")), Query: get("query").Text(), SplitBy: j.text(get("split_by")),
	}
	if n := get("connections"); n.Given() {
		settings.Connections = int(j.count(n, 1))
	}
	reader, err := database.New(settings)
	in.at.Check(err)
	get("query").Check(reader.Bind(queryParams{j.params}))
	return databaseFeed{reader, in}
}

// queryParams implements [database.Params].
type queryParams struct{ params.Values }

func (q queryParams) Value(inside string) (any, error) {
	p, err := q.Param(inside)
	if _, isDate := p.Value.(expr.Date); isDate {
		return database.Date(p.Text), err
	}
	return p.Value, err
}

// list leaves the identity empty, as a table has no version.
func (f databaseFeed) list(l *lister) feedListing {
	if l.session.Config().Runner == rdd.YARN && f.IsLocalFile() {
		f.input.at.Check(database.ErrLocalFile)
	}
	opened, err := f.Open(l.ctx, !l.hasty)
	document.Abandon(err)
	l.held = append(l.held, opened)

	listed := feedListing{Format: "parquet", Columns: opened.Schema(), Unreadable: map[string]string{}}
	for _, c := range opened.Columns {
		if c.Type == nil {
			listed.Unreadable[c.Name] = fmt.Sprintf("the column %s is of type %s, which cannot be carried; "+
				`drop it, or declare it in "columns", as a string for its text`, c.Name, c.Native)
		}
	}
	for _, declared := range f.input.declared {
		declared.at.Check(f.Check(opened, column.Schema{declared.Field}))
		delete(listed.Unreadable, listed.Columns[listed.Columns.Index(declared.Name)].Name)
	}
	for _, part := range opened.Parts {
		plan, err := codec.Marshal(part)
		document.Abandon(err)
		listed.Parts = append(listed.Parts, feedPart{Name: part.Name, Bytes: part.Bytes, Plan: plan})
	}
	return listed
}

// doubtRepeat fails if an append from a feed with no identity, as a database is, looks like
// a repeat, but no date or time among the parameters says so. It may as well be the next
// night's run, and to add nothing would then lose that night's rows.
func (r *run) doubtRepeat(outputs []sink.Output) error {
	unversioned := func(s *scan) bool { return s.listing.Feed != nil && s.listing.Feed.Identity == "" }
	if !slices.ContainsFunc(r.scans, unversioned) || r.params.HaveTime() {
		return nil
	}
	for i, output := range outputs {
		if output.Mode() == sink.Append && r.commit.Skips(i) {
			return fmt.Errorf("%w: this job has already appended to %s with the same parameters, and cannot tell whether the database has new rows; "+
				"give it a date or timestamp parameter that names the run", sink.ErrExists, r.commit.Stage(i).URL)
		}
	}
	return nil
}

func (f databaseFeed) read(t *rdd.Task, plan []byte, r tabular.Request, yield func(*column.Batch) bool) error {
	part, err := codec.Unmarshal[database.Part](plan)
	if err != nil {
		return err
	}
	return f.Read(t, part, r, yield)
}
