package jobfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/rdd"
)

// A blueprint is all that a job's graph follows from. It is plain data.
type blueprint struct {
	Source   Script
	Listings map[int]*listing // by the input's number
	Round    int
	Cores    int // of all workers, as the driver counts them

	ManyFolders bool  // whether an earlier round found too many to scatter rows to
	LargeJoins  []int // those in which one found a side too large to broadcast
}

func newBlueprint(s *rdd.Session, script Script) *blueprint {
	return &blueprint{Source: script, Listings: map[int]*listing{}, Cores: coresOf(s.Config())}
}

func coresOf(config rdd.Config) int { return config.Cores * max(config.Workers, 1) }

// A planner gives a job's steps their meaning.
type planner struct {
	*job
	*blueprint
	ctx     context.Context
	session *rdd.Session
	lister  *lister // only on the driver

	relations  []*relation // each after its inputs
	scans      []*scan
	filters    []func() // each sends the conditions of one step upstream
	joins      []func() // each settles how one is done, once the conditions have moved
	checklists []*checklist
	targets    []*target

	planned  map[*input]*relation // nil while its steps are being planned
	toSurvey []*scan

	// mayRuleIn says that a filter has ruled out a file by a column that its folders
	// do not give. It is to be read after all if a survey finds that column in other files.
	mayRuleIn bool
}

// newPlan plans a job. With a lister it also completes the blueprint.
func newPlan(ctx context.Context, s *rdd.Session, j *job, b *blueprint, l *lister) *planner {
	for {
		p := &planner{job: j, blueprint: b, ctx: ctx, session: s, lister: l, planned: map[*input]*relation{}}
		err := document.Catch(p.plan)
		// The types in one file may be to blame for what looks like a mistake.
		_, isMistake := errors.AsType[*Error](err)
		if errors.Is(err, errSurveyed) || isMistake && p.survey(p.typedScans()) {
			continue
		}
		if errors.Is(err, errAbsent) {
			p.demandInput()
		}
		document.Abandon(err)
		return p
	}
}

func (p *planner) typedScans() []*scan {
	return slices.DeleteFunc(slices.Clone(p.scans), func(s *scan) bool { return !s.kind.Typed })
}

// demandInput fails if a path that must match a file does not, or if none does.
func (p *planner) demandInput() {
	if p.lister == nil {
		return
	}
	hasFiles := slices.ContainsFunc(p.inputs, func(in *input) bool { return in.used && len(p.listing(in).Files) > 0 })
	if document.Abandon(p.lister.missing); !hasFiles {
		document.Abandon(fmt.Errorf("no input has any file, not even %s: %w", p.scans[0].input.name, inputsplit.ErrNoMatch))
	}
}

func (p *planner) plan() {
	var r *relation
	if p.from != nil {
		r = p.read(p.from, p.root.Get("from"))
	}
	r = p.apply(r, p.steps)
	r, _ = p.check(r, p.root.Get("checks"), len(p.outputs) == 1 && len(p.outputs[0].steps) == 0)
	ends := make([]*relation, len(p.outputs))
	for i, out := range p.outputs {
		ends[i] = p.apply(r, out.steps)
	}
	p.demandInput()
	for i, out := range p.outputs {
		p.targets = append(p.targets, p.target(out, ends[i]))
	}
	p.optimize()
	if p.lister != nil && !p.lister.hasty {
		p.settleColumns()
	}
}

// optimize tells each relation what is needed of it, and the scans what they may skip.
func (p *planner) optimize() {
	for _, r := range slices.Backward(p.relations) {
		if r.consumers > 0 {
			r.demand()
			for _, in := range r.inputs {
				if in.consumers++; r.ignoresOrder || r.passesOrder && r.isOrderUnused() {
					in.heedless++
				}
			}
		}
	}
	for _, settle := range slices.Concat(p.filters, p.joins) {
		settle()
	}
}

// read returns the rows of an input, after its own steps.
func (p *planner) read(in *input, at document.Node) *relation {
	r, started := p.planned[in]
	if !started {
		p.planned[in] = nil
		r = p.apply(p.scan(in).relation, in.steps)
		p.planned[in] = r
	} else if r == nil {
		at.Fail("the input %s is made from itself", in.name)
	}
	return r
}

func (p *planner) listing(in *input) *listing {
	if p.Listings[in.number] == nil {
		p.Listings[in.number] = p.lister.list(p.job, in)
	}
	return p.Listings[in.number]
}

// A graph is the datasets that a job's driver acts on.
type graph struct {
	Files   []rdd.Files            // of each output that is stored
	Printed []*rdd.Dataset[[]byte] // of the one that is not, if any
	Totals  []*rdd.Dataset[[]byte] // of each checklist that has them

	// To explain: what goes into each output that is a folder, and each that is one file, in the job's order.
	Rows    []rows
	Parcels []*rdd.Dataset[parcel]
}

var buildGraph = rdd.Define("jobfile", func(s *rdd.Session, b blueprint) (g graph, err error) {
	err = document.Catch(func() {
		p := newPlan(context.Background(), s, b.Source.load(), &b, nil)
		for _, t := range p.targets {
			if !t.oneFile {
				rows := t.rows()
				g.Files, g.Rows = append(g.Files, rdd.AsFiles(rows, t.write)), append(g.Rows, rows)
				continue
			}
			parcels := t.parcels()
			if g.Parcels = append(g.Parcels, parcels); t.path == standardStream {
				g.Printed = append(g.Printed, rdd.MapPartitions(parcels, t.print))
			} else {
				g.Files = append(g.Files, rdd.AsFiles(parcels, t.writeOne))
			}
		}
		for _, c := range p.checklists {
			if c.totals != nil {
				g.Totals = append(g.Totals, table.Pack(c.totals.table(upTo(len(c.calls)))))
			}
		}
	})
	return g, err
})
