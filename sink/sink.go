// Package sink publishes a job's output so that a rerun is always safe.
//
// Most programs use only its options:
//
//	err := rdd.SaveText(ctx, lines, "s3://lake/clean", sink.Replace, sink.Compression("gzip"))
//
// Behind such a call the driver takes the outputs with [Begin], before it lists
// its inputs. Each task, in whatever process, writes through an [Attempt] on the
// output's [Stage], where no reader sees it, and returns a [Receipt].
// [Commit.Publish] then brings in the files of those receipts, for all outputs
// or for none. If a run is killed at any point, the next one, or [Recover],
// finishes or undoes what it began, and [List] keeps readers from what is half
// published. docs/publishing.md has the protocol.
package sink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/rddbatch/rddbatch/sink/internal/journal"
	"github.com/rddbatch/rddbatch/sink/internal/lease"
	"github.com/rddbatch/rddbatch/source"
)

var (
	// ErrExists reports an output that the mode does not allow to be changed.
	ErrExists = errors.New("the output exists")

	// ErrHeld reports that another run holds an output, or has taken it over.
	ErrHeld = lease.ErrHeld

	// ErrDone reports that every output already has its result, under
	// [SkipIfDone] or [Append]. It is no failure: the job has nothing to do.
	ErrDone = errors.New("already done")
)

// Recover finishes or undoes what dead runs left at the output that url names,
// and at any outputs that they were committing with it. It returns a sentence
// for each run and output. [Begin] does the same for the outputs that it takes.
func Recover(ctx context.Context, resolver source.Resolver, url string) ([]string, error) {
	duration, err := leaseDuration()
	if err != nil {
		return nil, err
	}
	output, err := journal.Resolve(ctx, resolver, url)
	if err != nil {
		return nil, err
	}
	recoveries, err := journal.Recover(ctx, output, duration)
	var sentences []string
	for _, r := range recoveries {
		did := "cleaned up after"
		if r.Finished {
			did = "finished publishing for"
		} else if r.Begun {
			did = "undid the publishing of"
		}
		sentences = append(sentences, fmt.Sprintf("%s: %s run %s", r.URL, did, r.Run))
	}
	return sentences, err
}

func leaseDuration() (time.Duration, error) {
	text := os.Getenv("RDDBATCH_LEASE")
	if text == "" {
		return lease.DefaultDuration, nil
	}
	// S3 tells the time in seconds, and a run keeps a third of its lease in hand.
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 3*time.Second {
		return 0, fmt.Errorf("RDDBATCH_LEASE is %q; it must be a duration of 3s or more", text)
	}
	return duration, nil
}
