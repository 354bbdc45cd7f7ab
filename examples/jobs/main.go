// Jobs makes up the data that the job files beside it read, for the days from
// 2026-02-28 to 2026-03-02. The root may also be on HDFS or S3.
//
//	go run ./examples/jobs /tmp/lake
//	rddbatch run examples/jobs/rollup.yaml -p root=/tmp/lake -p day=2026-03-01
//	rddbatch peek /tmp/lake/daily
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/records"
	"github.com/rddbatch/rddbatch/sink"
)

type user struct {
	ID      int64  `rdd:"user_id"`
	Country string `rdd:"country"`
}

type change struct {
	Customer  int64     `rdd:"customer_id"`
	Plan      string    `rdd:"plan"`
	Op        string    `rdd:"op"`
	UpdatedAt time.Time `rdd:"updated_at"`
}

const people, rowsPerDay = 500, 2000

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: jobs ROOT")
	}
	if err := generate(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(ctx context.Context, root string) error {
	s, err := rdd.NewSession(rdd.Config{})
	if err != nil {
		return err
	}
	defer s.Close()
	g := generator{rand.New(rand.NewPCG(1, 2))}
	outputs := []rdd.Output{records.AsParquet(rdd.Parallelize(s, g.users())).To(root+"/users.parquet", sink.SingleFile(), sink.Replace)}
	for i := range 3 {
		day := time.Date(2026, 2, 28+i, 0, 0, 0, 0, time.UTC)
		folder := day.Format("dt=2006-01-02")
		outputs = append(outputs,
			rdd.AsText(rdd.Parallelize(s, g.events(day))).To(root+"/events/"+folder+"/events.jsonl.gz", sink.SingleFile(), sink.Replace),
			records.AsParquet(rdd.Parallelize(s, g.changes(day))).To(root+"/changes/"+folder, sink.Replace),
			rdd.AsText(rdd.Parallelize(s, g.requests(day))).To(root+day.Format("/logs/access-20060102.log"), sink.SingleFile(), sink.Replace))
	}
	return rdd.Save(ctx, outputs...)
}

type generator struct{ *rand.Rand }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// moment returns the time of one of a day's rows.
func moment(day time.Time, row int) time.Time {
	return day.Add(24 * time.Hour * time.Duration(row) / rowsPerDay).Truncate(time.Second)
}

// users leaves out a few, whose events then have no country.
func (g generator) users() (users []user) {
	for id := range int64(people - 10) {
		users = append(users, user{id, g.oneOf("DE", "FR", "PL", "NL")})
	}
	return users
}

// events are late by up to five hours, and the last one is cut short.
func (g generator) events(day time.Time) (lines []string) {
	for row := range rowsPerDay {
		happened := moment(day, row).Add(-time.Duration(g.IntN(300)) * time.Minute)
		lines = append(lines, fmt.Sprintf(`{"ts": %q, "user_id": %d, "kind": %q, "amount": %d.%02d}`,
			happened.Format(time.RFC3339), g.IntN(people), g.oneOf("view", "view", "buy"), g.IntN(200), g.IntN(100)))
	}
	return append(lines, `{"ts": "2026-`)
}

func (g generator) changes(day time.Time) (changes []change) {
	for row := 0; row < rowsPerDay; row += 5 {
		changes = append(changes, change{g.Int64N(people), g.oneOf("free", "plus", "pro"), g.oneOf("I", "U", "U", "D"), moment(day, row)})
	}
	return changes
}

func (g generator) requests(day time.Time) (lines []string) {
	for row := range rowsPerDay {
		lines = append(lines, fmt.Sprintf(`192.0.2.%d - - [%s] "GET %s HTTP/1.1" 200 %d "-" "Mozilla/5.0"`,
			g.IntN(40), moment(day, row).Format("02/Jan/2006:15:04:05 -0700"), g.oneOf("/", "/pricing", "/docs?page=2"), g.IntN(9000)))
	}
	return lines
}
