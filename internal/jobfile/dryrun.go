package jobfile

import (
	"context"
	"fmt"
	"strings"

	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/table"
	"github.com/rddbatch/rddbatch/internal/units"
	"github.com/rddbatch/rddbatch/rdd"
)

// DryRun checks one of a script's [Script.Runs] against its inputs, and prints
// those, its stages and its outputs. It writes nothing else, and takes no lock.
func DryRun(ctx context.Context, s *rdd.Session, script Script, streams Streams) error {
	l := &lister{ctx: ctx, session: s, stdin: streams.In}
	defer l.close()
	ctx = table.WithoutMeasuring(ctx)
	return document.Catch(func() {
		p := newPlan(ctx, s, script.load(), newBlueprint(s, script), l)
		g, err := buildGraph(s, *p.blueprint)
		document.Abandon(err)
		var text strings.Builder
		for _, scan := range p.scans {
			scan.describe(&text)
		}
		for _, t := range p.targets {
			var stages string
			if t.oneFile {
				stages, err = rdd.Explain(ctx, g.Parcels[0])
				g.Parcels = g.Parcels[1:]
			} else {
				stages, err = rdd.Explain(ctx, g.Rows[0])
				g.Rows = g.Rows[1:]
			}
			document.Abandon(err)
			// The lines of a stage name our own code, which says nothing to a job's author.
			for line := range strings.Lines(stages) {
				if name, _, _ := strings.Cut(strings.TrimSpace(line), " at "); !strings.HasPrefix(line, " ") {
					text.WriteString(line)
				} else if name == strings.ToLower(name) {
					_, details, _ := strings.Cut(line, ": ")
					fmt.Fprintln(&text, strings.TrimRight("  "+name+" "+details, " \n"))
				}
			}
			t.describe(&text)
		}
		_, err = fmt.Fprint(streams.Out, text.String())
		document.Abandon(err)
	})
}

func (s *scan) describe(text *strings.Builder) {
	describe := s.describeFiles
	if s.input.feed != nil {
		describe = s.describeFeed
	}
	fmt.Fprintf(text, "Input %s: %s\n", s.input.name, describe())
	for _, i := range s.neededColumns() {
		if c := s.columns[i]; c.role != origin {
			fmt.Fprintf(text, "  %s: %s\n", c.Name, typeName(c.Type))
		}
	}
}

func (s *scan) describeFiles() string {
	var bytes int64
	for _, number := range s.files {
		bytes += s.listing.Files[number].Size
	}
	return fmt.Sprintf("%s, %d of %d files, %s", s.kind.Name, len(s.files), len(s.listing.Files), units.FormatSize(bytes))
}

func (t *target) describe(text *strings.Builder) {
	fmt.Fprintf(text, "Output %s: %s, mode %v\n", t.name(), t.kind.Name, t.destination.Mode())
	for _, f := range t.schema {
		fmt.Fprintf(text, "  %s: %s\n", f.Name, typeName(f.Type))
	}
}
