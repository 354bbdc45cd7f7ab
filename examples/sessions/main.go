// Sessions turns a web server's log into visits: runs of one user's hits with no
// pause of over half an hour. No user's hits have to fit in memory.
//
//	go run ./examples/sessions IN OUT
//
// An input line is like "2026-03-01T10:00:00Z ada /home". An output line is a
// user, the start of a visit, its seconds and its hits.
package main

import (
	"context"
	"flag"
	"iter"
	"log"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/sink"
)

const longestPause = 30 * time.Minute

func parseHit(line string) (rdd.Pair[string, time.Time], error) {
	stamp, line, _ := strings.Cut(line, " ")
	user, _, _ := strings.Cut(line, " ")
	at, err := time.Parse(time.RFC3339, stamp)
	return rdd.Pair[string, time.Time]{Key: user, Value: at}, rdd.Permanent(err)
}

type visit struct {
	user       string
	start, end time.Time
	hits       int
}

// AppendText makes the line that is saved for a visit.
func (v visit) AppendText(line []byte) ([]byte, error) { //nolint:unparam // it implements encoding.TextAppender
	line = v.start.UTC().AppendFormat(append(append(line, v.user...), '\t'), time.RFC3339)
	line = strconv.AppendInt(append(line, '\t'), int64(v.end.Sub(v.start)/time.Second), 10)
	return strconv.AppendInt(append(line, '\t'), int64(v.hits), 10), nil
}

// visitsOf cuts one user's hits, which are in order, at the pauses.
func visitsOf(user rdd.Pair[string, iter.Seq[time.Time]]) iter.Seq[visit] {
	return func(yield func(visit) bool) {
		var v visit
		for at := range user.Value {
			if v.hits == 0 || at.Sub(v.end) > longestPause {
				if v.hits > 0 && !yield(v) {
					return
				}
				v = visit{user: user.Key, start: at}
			}
			v.end = at
			v.hits++
		}
		yield(v)
	}
}

var findVisits = rdd.Define("findVisits", func(s *rdd.Session, in string) (*rdd.Dataset[visit], error) {
	hits := rdd.MapErr(rdd.TextFile(s, in), parseHit)
	users := rdd.GroupByKey(hits, rdd.OrderValuesBy(time.Time.UnixNano))
	return rdd.FlatMap(users, visitsOf), nil
})

func run(ctx context.Context, config rdd.Config, in, out string) error {
	s, err := rdd.NewSession(config)
	if err != nil {
		return err
	}
	defer s.Close()

	visits, err := findVisits(s, in)
	if err != nil {
		return err
	}
	return rdd.SaveText(ctx, visits, out, sink.Replace)
}

func main() {
	rdd.Init()
	log.SetFlags(0)
	workers := flag.Int("workers", 0, "how many processes to start for the tasks")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: sessions [-workers N] IN OUT")
	}
	if err := run(context.Background(), rdd.Config{Workers: *workers}, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
