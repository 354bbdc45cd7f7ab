package jobfile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/table/expr"
	"github.com/rddbatch/rddbatch/rdd"
)

// A scan is the relation that reads an input's files. Its columns are those of
// the files, then those of the folders, then _file and the origin.
type scan struct {
	*relation
	number  int // in planner.scans
	planner *planner
	input   *input
	listing *listing
	kind    *registry.Kind
	format  tabular.Format

	stored   int          // how many columns are the files' own
	folders  map[int]bool // the columns that folders give, which files may have too
	fileName int          // the column _file, or -1 if the files have their own

	files  []int // those of the listing that no filter has ruled out
	bounds []tabular.Bound

	onlyExtremes bool
	top          tabular.Top

	tests            []*expr.Expr // that its rows must pass, each of other columns
	neededAfterTests []bool
	joinFilters      []joinFilter
}

// plainFactor guesses how much larger compressed data is once it is unpacked.
const plainFactor = 4

func (p *planner) scan(in *input) *scan {
	s := &scan{number: len(p.scans), planner: p, input: in, listing: p.listing(in), folders: map[int]bool{}, fileName: -1}
	s.kind, s.format = in.format(s.listing)
	if f := in.topic(); f != nil {
		f.topicListing = *s.listing.Feed.Topic
	}
	s.files = upTo(len(s.listing.Files))
	p.scans = append(p.scans, s)
	s.relation = p.derive(s.attributes())
	for _, file := range s.listing.Files {
		if s.bytes += file.Size; s.hasTypedFiles() || compress.BySuffix(file.Path) != nil {
			s.bytes += (plainFactor - 1) * file.Size
		}
	}
	if s.open = []*scan{s}; s.isBlank() {
		p.askForSurvey(s.open)
	} else if s.kind.Typed {
		p.surveyLater(s)
	}
	s.demand, s.narrow, s.build = func() {}, s.applyFilter, s.read
	s.hasten, s.sift, s.neededAfterTests = s.takeTest, s.takeJoinFilter, s.needed
	s.spare = func(neededAfter []bool) { s.neededAfterTests = neededAfter }
	s.summarize = func() { s.onlyExtremes = true }
	s.cut, s.rereads = s.takeHead, s.rereadingOfFiles
	if in.feed != nil {
		s.demand = s.refuseUnreadable
	}
	return s
}

// isBlank reports whether the input has shown no columns of its own, as it has no rows.
func (s *scan) isBlank() bool { return s.stored == s.listing.extras() }

func (s *scan) hasTypedFiles() bool { return s.input.feed == nil && s.kind.Typed }

func (s *scan) rereadingOfFiles() table.Rereading {
	isRemote := func(file listedFile) bool { return file.URL != file.Path }
	switch {
	case s.input.feed != nil: // which may answer otherwise the next time
		return table.RereadNothing
	case !s.kind.Columnar || slices.ContainsFunc(s.listing.Files, isRemote):
		return table.RereadHead
	}
	return table.RereadAll
}

func (s *scan) attributes() (columns []attribute) {
	schema := slices.Clone(s.listing.Columns)
	if len(s.listing.Files) == 0 && s.input.feed == nil && s.input.isSurelyText() {
		schema = column.Schema{{Name: "line", Type: column.Of(column.String)}}
	}
	s.stored = len(schema)
	for _, file := range s.listing.Files {
		for _, folder := range file.Folders {
			if schema.Index(folder.Name) < 0 {
				schema = append(schema, column.Field{Name: folder.Name, Type: undeclaredText})
			}
			s.folders[schema.Index(folder.Name)] = true
		}
	}
	for i, field := range schema {
		c := attribute{Field: field}
		switch {
		case i < s.listing.extras():
			c.role = onRequest
		case s.kind.Schemaless && !s.folders[i] && (s.input.feed == nil || field.Type.Undeclared):
			c.role = unlisted
		case field.Type.Undeclared:
			c.Type = undeclaredText
		}
		columns = append(columns, c)
	}
	for _, declared := range s.input.declared {
		if i := schema.Index(declared.Name); i >= 0 {
			columns[i] = attribute{Field: declared.Field} // the name too, so that a file's letter case changes nothing
		} else if s.isBlank() {
			columns = append(columns, attribute{Field: declared.Field}) // there are no rows
		} else {
			s.failOn(declared)
		}
	}
	if schema.Index("_file") < 0 && s.input.feed == nil {
		s.fileName = len(columns)
		columns = append(columns, attribute{column.Field{Name: "_file", Type: column.Of(column.String)}, onRequest})
	}
	return append(columns,
		attribute{column.Field{Name: originFile, Type: column.Of(column.Int)}, origin},
		attribute{column.Field{Name: originPosition, Type: column.Of(column.Int)}, origin})
}

func (s *scan) failOn(missing declaredColumn) {
	s.planner.askForSurvey([]*scan{s})
	hint := suggest.Hint(missing.Name, namesOf(s.listing.Columns))
	if s.kind == registry.Text && s.input.kind == nil {
		hint = `; its files are read as lines of text, so give it a "format"`
	}
	missing.at.Fail("the input %s has no column %q%s", s.input.name, missing.Name, hint)
}

// applyFilter rules out files by their folders and names, and tells the format
// the bounds of the columns that it stores.
func (s *scan) applyFilter(condition *expr.Expr) {
	for _, bound := range condition.Bounds() {
		if bound.Column < s.stored && !s.folders[bound.Column] {
			s.bounds = append(s.bounds, bound)
		}
	}
	columns := columnsOf(condition)
	for _, i := range columns {
		if !s.folders[i] && i != s.fileName {
			return
		}
	}
	evaluator, row := condition.NewEvaluator(), column.Batch{Len: 1, Columns: make([]*column.Vector, len(s.columns))}
	s.files = slices.DeleteFunc(s.files, func(file int) bool {
		byFolders := true
		for _, i := range columns {
			_, inFolder := s.folderOf(s.listing.Files[file], i)
			if i < s.stored && !inFolder {
				return false // the file's own column decides
			}
			byFolders = byFolders && inFolder
			var err error
			if row.Columns[i], err = s.constant(file, i); err != nil {
				return false // reading the file will report it
			}
		}
		kept, failures := evaluator.Select(&row)
		ruledOut := len(kept)+len(failures) == 0
		s.planner.mayRuleIn = s.planner.mayRuleIn || ruledOut && !byFolders
		return ruledOut
	})
}

// folderOf returns the value that a file's folders give to a column.
func (s *scan) folderOf(file listedFile, column int) (value string, found bool) {
	for _, f := range file.Folders {
		if strings.EqualFold(f.Name, s.columns[column].Name) {
			return f.Value, true
		}
	}
	return "", false
}

// constant returns the one value that a column has in all rows of a file.
func (s *scan) constant(fileNumber, i int) (*column.Vector, error) {
	file, c := s.listing.Files[fileNumber], s.columns[i]
	value, text := column.NewVector(c.Type), column.NewVector(undeclaredText)
	switch folder, _ := s.folderOf(file, i); {
	case i == s.fileName:
		value.AppendBytes([]byte(file.URL))
	case c.Name == originFile:
		value.AppendInt(int64(s.ref(fileNumber)))
	case folder == "":
		value.AppendNull()
	case len(c.Type.Fields) > 0:
		return nil, fmt.Errorf("%s: a folder cannot give a value of type %s", file.URL, c.Type)
	default:
		text.AppendBytes([]byte(folder))
		if failures := spelling.NewParser(s.input.options.Spelling).Parse(value, text, nil); len(failures) > 0 {
			return nil, fmt.Errorf("%s: the folder for %s: %w", file.URL, c.Name, failures[0].Err)
		}
	}
	return value, nil
}

func (s *scan) read() rows {
	r := newScanReader(s)
	session := s.planner.session
	if s.input.feed != nil {
		return rdd.FromSource(session, feedSource{r})
	}
	format := rdd.Format[*column.Batch]{Name: "scan", Read: r.read, Plan: func(context.Context, []string) ([]inputsplit.Split, error) {
		return cutExactly(s.splits(session), s.listing.Cuts), nil
	}}
	return rdd.ReadFiles(session, format, s.input.name)
}

// splits returns the splits of the files that are to be read.
func (s *scan) splits(session *rdd.Session) []inputsplit.Split {
	files, whole := make([]listedFile, len(s.files)), false
	for i, number := range s.files {
		files[i] = s.listing.Files[number]
		// Of compressed files, only those in bzip2 would be cut.
		codec := compress.BySuffix(files[i].Path)
		whole = whole || !s.format.Splittable(files[i].File.File) && (codec == nil || codec.Suffix == ".bz2")
	}
	return plan(session, files, whole)
}

func plan(session *rdd.Session, listed []listedFile, wholeFiles bool) []inputsplit.Split {
	files := make([]inputsplit.File, len(listed))
	for i, file := range listed {
		files[i] = file.File
	}
	config := session.Config()
	return inputsplit.Plan(files, inputsplit.PlanOptions{
		Size: config.SplitSize, Parallelism: coresOf(config), Distant: config.Runner == rdd.YARN, WholeFiles: wholeFiles,
	})
}
