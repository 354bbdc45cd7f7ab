package jobfile

import (
	"cmp"
	"io"
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

// A target is an output together with the rows that go there.
type target struct {
	*output
	planner *planner
	kind    *registry.Kind
	format  tabular.Format

	relation  *relation
	checklist *checklist
	columns   []int         // those in the files, then those that name the folders
	schema    column.Schema // of the files
	byFields  column.Schema // of the folders
	omitted   []string      // JSON fields that the format cannot take
	scatters  bool          // whether rows go to their folders unshuffled
	unsorted  *relation     // the rows before they are arranged, unless that sorts them
	hasPieces bool          // whether the format's writer is a tabular.Splicer
}

func (p *planner) target(out *output, r *relation) *target {
	t := &target{output: out, planner: p, kind: cmp.Or(out.kind, p.mainKind())}
	t.format = newFormat(t.kind, out.options, out.fields)
	r, t.checklist = p.check(r, out.fields.Get("checks"), true)
	p.surveyLater(slices.DeleteFunc(slices.Clone(r.open), func(s *scan) bool { return s.kind.Schemaless && !t.kind.Schemaless })...)

	scaffolding := p.scaffold(r)
	var inFolders, by []int
	for _, name := range out.fields.Get("partition_by").List() {
		i := p.find(r, name)
		c := scaffolding.columns[i]
		if len(c.Type.Fields) > 0 {
			name.Fail("a value of type %s cannot name a folder", c.Type)
		} else if c.Type.Undeclared {
			c = p.converted(r, c, undeclaredText, name)
		}
		t.byFields = append(t.byFields, column.Field{Name: c.Name, Type: c.Type})
		inFolders, by = append(inFolders, i), append(by, scaffolding.add(c))
	}
	order := scaffolding.order(out.fields.Get("sort_by"))
	for i, c := range r.columns {
		switch {
		case !c.visible() || slices.Contains(inFolders, i):
		case c.role == unlisted && !t.kind.Schemaless:
			t.omitted = append(t.omitted, c.Name)
		case c.Type.Undeclared && !t.kind.Schemaless:
			t.add(c.Name, undeclaredText, scaffolding.add(p.converted(r, scaffolding.columns[i], undeclaredText, out.at)))
		default:
			t.add(c.Name, c.Type, i)
		}
	}
	t.checkSchema(r)
	t.columns, t.scatters = append(t.columns, by...), len(by) > 0 && len(order) == 0 && t.mayScatter(r)
	if len(order) == 0 {
		t.unsorted = r
	}
	t.relation = p.rearrange(out.at, scaffolding.relation(), append(orderColumns(order), by...), nil, func(rows table.Table, k packing) (table.Table, error) {
		return t.arrange(rows, k.all(by), k.order(order)), nil
	})
	t.relation.need(t.columns...)
	t.relation.consumers++
	return t
}

func (t *target) add(name string, of *column.Type, place int) {
	t.columns, t.schema = append(t.columns, place), append(t.schema, column.Field{Name: name, Type: of})
}

// mainKind returns the format of the first input that has files.
func (p *planner) mainKind() *registry.Kind {
	first := slices.IndexFunc(p.scans, func(s *scan) bool { return len(s.listing.Files) > 0 })
	return p.scans[max(first, 0)].kind
}

func (t *target) checkSchema(r *relation) {
	if len(t.schema) == 0 {
		t.planner.askForSurvey(r.open)
	}
	if len(t.schema) == 0 && len(t.omitted) > 0 {
		t.at.Fail(`JSON fields go to %s only if they are declared in "columns" or selected`, t.kind.Name)
	} else if len(t.schema) == 0 && (r.absentInput() == nil || t.kind.Typed) {
		t.at.Fail("no column is left to write")
	}
	// A format that cannot take the columns says so when a file is started.
	trial, err := t.format.NewWriter(t.planner.ctx, io.Discard, t.schema)
	t.at.Check(err)
	_, t.hasPieces = trial.(tabular.Splicer)
	t.at.Check(trial.Close())
}

// arrange gives each task the rows of whole folders, in the order for the files.
func (t *target) arrange(rows table.Table, by []int, order []table.Order) table.Table {
	if t.scatters {
		return rows
	}
	rows = table.Cluster(rows, by, order)
	if t.fileSize > 0 && len(by) == 0 {
		// Fewer tasks leave fewer short files. The estimate is far more often high.
		rows.Rows = rdd.Coalesce(rows.Rows, int(min(t.relation.bytes/t.fileSize/2+1, mostWriters)))
	}
	return rows
}

const mostWriters = 100_000

// rows returns what is to be written, in at least one partition, so that even no
// rows make a file.
func (t *target) rows() rows { return rdd.Coalesce(t.relation.table(t.columns).Rows, 1_000_000) }
