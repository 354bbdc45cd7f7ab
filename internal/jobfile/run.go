package jobfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/rddbatch/rddbatch/internal/jobfile/document"
	"github.com/rddbatch/rddbatch/internal/report/meter"
	"github.com/rddbatch/rddbatch/internal/retry"
	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

// Streams are what a job reads and writes under the path "-".
type Streams struct {
	In  io.Reader
	Out io.Writer
}

// Run runs one of a script's [Script.Runs], and returns a sentence on what it did.
func Run(ctx context.Context, s *rdd.Session, script Script, streams Streams) (summary string, err error) {
	err = document.Catch(func() { summary = execute(ctx, s, script.load(), streams) })
	if errors.Is(err, ErrBadRows) {
		meter.JobOf(ctx).NoteBadRows(1) // a task that stops at one takes no count
	}
	if errors.Is(err, sink.ErrDone) {
		return "Nothing to do: every output already has this job's result", nil
	} else if errors.Is(err, sink.ErrExists) {
		return "", cmp.Or(findMistake(ctx, s, script), err)
	}
	return summary, err
}

// findMistake plans a job that cannot run yet. Its author had better hear of a
// mistake now than after clearing the way.
func findMistake(ctx context.Context, s *rdd.Session, script Script) error {
	l := &lister{ctx: ctx, session: s, hasty: true}
	defer l.close()
	err := document.Catch(func() { newPlan(ctx, s, script.load(), newBlueprint(s, script), l) })
	if mistake, ok := errors.AsType[*Error](err); ok {
		return mistake
	}
	return nil
}

// A run is a planned job on its way to being published.
type run struct {
	*planner
	commit *sink.Commit    // nil if nothing is stored
	whole  context.Context // lasts beyond the commit

	graph    graph
	receipts []sink.Receipt
	print    func(io.Writer) error // nil if nothing is printed
	cleanUp  func()

	flooded atomic.Pointer[scheduler.Counters] // of a task that met too many bad rows
}

func execute(ctx context.Context, s *rdd.Session, j *job, streams Streams) (summary string) {
	r := &run{cleanUp: func() {}}
	ctx = r.watchForFlood(ctx)
	tasks := ctx
	r.whole = ctx
	defer func() { r.cleanUp() }()
	var destinations []sink.Output
	for _, out := range j.outputs {
		if out.path != standardStream {
			destinations = append(destinations, out.destination)
		}
	}
	if destinations != nil {
		r.commit = begin(ctx, s, destinations...)
		defer r.commit.Abort()
		tasks = r.commit.Context()
	}
	var rejects *sink.Commit
	if j.badRows.save != "" {
		destination, err := sink.NewOutput(j.badRows.save, sink.Replace)
		document.Abandon(err)
		rejects = begin(ctx, s, destination)
		defer rejects.Abort()
	}

	l := &lister{ctx: tasks, session: s, stdin: streams.In, presumes: true, eager: s.Config().Workers == 0}
	defer l.close()
	r.planner = newPlan(tasks, s, j, newBlueprint(s, j.Script), l)
	if r.commit != nil {
		err := r.commit.Identify(tasks, r.identity())
		document.Abandon(cmp.Or(r.doubtRepeat(destinations), err))
	}
	pieces, verdict, err := r.computeExactly(tasks)
	if rejects != nil && errors.Is(err, ErrBadRows) {
		document.Abandon(r.saveBadRows(ctx, rejects))
		err = fmt.Errorf("%w\nThose met so far are in %s", err, j.badRows.save)
	}
	if document.Abandon(err); rejects != nil {
		document.Abandon(r.saveBadRows(ctx, rejects))
	}
	bad, err := r.holdToBudget(tasks, pieces)
	document.Abandon(err)
	document.Abandon(verdict)
	if r.commit != nil {
		document.Abandon(r.commit.Publish(ctx, r.receipts))
	}
	if r.print != nil {
		document.Abandon(r.print(streams.Out))
	}
	return r.summary(pieces, bad)
}

func begin(ctx context.Context, s *rdd.Session, outputs ...sink.Output) *sink.Commit {
	commit, err := sink.Begin(ctx, s.Stores(), outputs...)
	document.Abandon(err)
	return commit
}

// identity covers the job, its parameters and the files that it reads.
func (r *run) identity() []byte {
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %q\n", r.root.Canonical(), r.Params)
	for _, s := range r.scans {
		if fed := s.listing.Feed; fed != nil {
			fmt.Fprintf(digest, "%d %q\n", s.input.number, fed.Identity)
			continue
		}
		for _, number := range s.files {
			file := s.listing.Files[number]
			fmt.Fprintf(digest, "%d %q %d %q\n", s.input.number, file.URL, file.Size, file.Version)
		}
	}
	return digest.Sum(nil)
}

// computeExactly computes the job, and again if a split of a CSV file may have
// started in the wrong place, there were too many folders to scatter rows to, a join counted
// on too much memory, or JSON had more keys than presumed. It returns what was read, and how the checks went.
func (r *run) computeExactly(ctx context.Context) (pieces []pieceNote, verdict, err error) {
	for firstCuts := true; ; r.Round++ {
		verdict, err := r.compute(ctx)
		if len(notesOf[crowdedNote](r.session, r.Round)) > 0 {
			r.ManyFolders = true
			continue
		} else if large, ok := errors.AsType[largeSideError](err); ok {
			r.LargeJoins = append(r.LargeJoins, large.join)
			continue
		}
		pieces := piecesRead(notesOf[pieceNote](r.session, r.Round))
		if r.doubtPresumed(pieces, err) {
			continue
		}
		doubtful, guessed := err == nil && !seamsHold(pieces) || mayComeFromRows(err), false
		if doubtful && firstCuts {
			for _, s := range r.scans {
				guessed = r.lister.findCuts(s) || guessed
			}
		}
		if !guessed {
			return pieces, verdict, WithoutOperators(err)
		}
		firstCuts = false
	}
}

// mayComeFromRows reports whether rows that were cut wrongly could explain err.
func mayComeFromRows(err error) bool {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	return retry.IsPermanent(err) && !fromSystem && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist)
}

// compute runs one round. Outputs go one after the other, so that the work that
// they share is done by the first.
func (r *run) compute(ctx context.Context) (verdict, err error) {
	if r.graph, err = buildGraph(r.session, *r.blueprint); err != nil {
		return nil, err
	}
	r.receipts = nil
	for i, files := range r.graph.Files {
		if r.commit.Skips(i) {
			continue
		}
		receipts, err := files.Stage(ctx, r.commit.Stage(i))
		if err != nil {
			return nil, err
		}
		r.receipts = append(r.receipts, receipts...)
	}
	for _, printed := range r.graph.Printed {
		if err := r.holdBack(rdd.All(r.whole, printed)); err != nil {
			return nil, err
		}
	}
	totals := r.graph.Totals
	for _, c := range r.checklists {
		var own *rdd.Dataset[[]byte]
		if c.totals != nil {
			own, totals = totals[0], totals[1:]
		}
		if r.skips(c) {
			continue
		}
		results, err := r.results(ctx, c, own)
		if err != nil {
			return nil, err
		}
		verdict = errors.Join(verdict, r.verify(c, results))
	}
	return verdict, nil
}

// skips reports whether a checklist is that of an output which is already done.
func (r *run) skips(c *checklist) bool {
	stored := slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return t.path == standardStream })
	i := slices.IndexFunc(stored, func(t *target) bool { return t.checklist == c })
	return i >= 0 && r.commit.Skips(i)
}

// holdBack computes what is to be printed, and keeps it until the checks have
// passed. It is one partition, which is complete before its first bytes come.
func (r *run) holdBack(chunks iter.Seq2[[]byte, error]) error {
	r.cleanUp()
	next, stop := iter.Pull2(chunks)
	chunk, err, more := next()
	r.cleanUp, r.print = stop, func(w io.Writer) error {
		for ; more && err == nil; chunk, err, more = next() {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
		return err
	}
	return err
}
