// Package journal changes outputs so that a kill at any instant can be mended.
//
// One protocol serves every store and mode. A run stages its files, records a
// plan beside each output, takes the steps that can be undone, marks the commit
// and takes the rest. Whoever then settles the run, be it the run itself or the
// next one, undoes the steps if there is no commit mark and finishes them if
// there is. A run without a plan has changed nothing.
//
// What the steps are depends on the store: see renamer and uploader.
// docs/publishing.md gives the state of the store at every instant.
package journal

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/rddbatch/rddbatch/sink/internal/storeio"
	"github.com/rddbatch/rddbatch/source"
)

const (
	// Marker is the name of the file that stands over a complete result.
	Marker = "_SUCCESS"

	// Itself is the relative path of the output itself.
	Itself = "."
)

// The kinds of file that this package adds to a control folder.
const (
	planKind    = "journal"
	outcomeKind = "outcome"
	noteKind    = "note-" // and the run that published
	workKind    = "work"  // a folder
)

// A File is a staged file.
type File struct {
	// Path is where the file is to lie, relative to the output.
	Path Name `json:"path"`

	// Ticket is what the store needs to find the staged data.
	Ticket string `json:"ticket,omitempty"`
}

// A Change is what a run means to do to one output.
type Change struct {
	Old []source.File // files and folders that go
	New []File

	// Mark asks for a marker over the result. Any old marker goes regardless.
	Mark bool

	// Scope names what a shared run writes to. Of two runs that overlap in time
	// and in scope, only the first may publish.
	Scope []Name
}

// A plan is the journal of one output. Its paths are relative to the output.
type plan struct {
	// Outputs are the URLs of all that is committed together. The first holds
	// the commit mark, and Index says which this is.
	Outputs []Name `json:"outputs"`
	Index   int    `json:"index"`
	Scope   []Name `json:"scope,omitempty"`

	// Host is set if the first output is a local path, which other hosts may not
	// see. Local paths sort first, so otherwise none of the outputs is one.
	Host string `json:"host,omitempty"`

	// Before the commit mark, what is Aside is saved, the marker first, and
	// then what is Put is brought in.
	Aside []Name `json:"aside,omitempty"`
	Put   []File `json:"put,omitempty"`

	// After it, old objects are dropped, and Last, which is the marker or the
	// whole output, tells readers that the result is there.
	Drop []Name `json:"drop,omitempty"`
	Last Name   `json:"last,omitempty"`
}

// check refuses a plan that would reach outside its output.
func (p *plan) check() error {
	if p.Index < 0 || p.Index >= len(p.Outputs) {
		return fmt.Errorf("damaged journal: no output %d", p.Index)
	}
	names := append(append([]Name{}, p.Aside...), p.Drop...)
	for _, file := range p.Put {
		names = append(names, file.Path)
	}
	if p.Last != "" {
		names = append(names, p.Last)
	}
	for _, name := range names {
		if !filepath.IsLocal(string(name)) {
			return fmt.Errorf("damaged journal: %q is outside the output", name)
		}
	}
	return nil
}

// slots returns the place in Aside of each name there.
func (p *plan) slots() map[Name]int {
	slots := make(map[Name]int, len(p.Aside))
	for i, name := range p.Aside {
		slots[name] = i
	}
	return slots
}

// markerFirst calls do for the names, of which the marker can only be the first.
func markerFirst(ctx context.Context, names []Name, do func(slot int, name Name) error) error {
	if len(names) > 0 && names[0] == Marker {
		if err := do(0, Marker); err != nil {
			return err
		}
	}
	return butMarker(ctx, names, do)
}

// markerLast is like markerFirst, in the opposite order.
func markerLast(ctx context.Context, names []Name, do func(slot int, name Name) error) error {
	if err := butMarker(ctx, names, do); err != nil || len(names) == 0 || names[0] != Marker {
		return err
	}
	return do(0, Marker)
}

func butMarker(ctx context.Context, names []Name, do func(slot int, name Name) error) error {
	return storeio.Each(ctx, names, func(slot int, name Name) error {
		if name == Marker {
			return nil
		}
		return do(slot, name)
	})
}

// An outcome is the commit mark or the abort mark. Only the first is written.
type outcome struct {
	Committed bool `json:"committed"`
}

// A mover takes a plan's steps with what its store can do. Undoing and
// finishing may be repeated, and may start from any step.
type mover interface {
	// prepare turns a change into steps, and touches nothing that readers see.
	prepare(ctx context.Context, change Change) (*plan, error)

	// take stops between steps once stop has ended. ctx covers each step, since
	// one that is cut short might yet reach the store after it was undone.
	take(stop, ctx context.Context, p *plan) error

	// undo and finish first make sure that the plan's author takes no more steps.
	undo(ctx context.Context, p *plan) error
	finish(ctx context.Context, p *plan) error

	// clear deletes the run's staged and old data. Unless the caller is alone,
	// it may leave some for the last run out.
	clear(ctx context.Context, alone bool) error
}

// A Name is a path or a URL. JSON would mangle one that is not UTF-8, so it is
// stored with percent escapes.
type Name string

// MarshalText escapes each segment of the name.
func (n Name) MarshalText() ([]byte, error) {
	return []byte(strings.ReplaceAll(url.PathEscape(string(n)), "%2F", "/")), nil
}

// UnmarshalText is the inverse of MarshalText.
func (n *Name) UnmarshalText(text []byte) error {
	name, err := url.PathUnescape(string(text))
	*n = Name(name)
	return err
}

// Under returns the path that n has below dir.
func (n Name) Under(dir string) string { return path.Join(dir, string(n)) }

// relative is the inverse of Under.
func relative(dir, file string) Name {
	if file == dir {
		return Itself
	}
	return Name(file[len(dir)+1:])
}
