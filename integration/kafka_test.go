package integration

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/duckdbtest"
	engine "github.com/rddbatch/rddbatch/internal/kafka"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/kafka"
)

var (
	kafkaDay     = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)
	kafkaNextDay = kafkaDay.AddDate(0, 0, 1)
)

// A testTopic is a topic for one test. Its Topic reads all of it.
type testTopic struct {
	kafka.Topic
	t      *testing.T
	broker *testbed.Broker
	client *kgo.Client
}

func newTopic(t *testing.T, partitions int32, settings ...string) *testTopic {
	b := testbed.Kafka(t)
	topic := kafka.Topic{Brokers: []string{b.Plain}, Name: b.Topic(t, "", partitions, settings...)}
	return &testTopic{topic, t, b, b.Client(t, kgo.ProducerBatchCompression(kgo.NoCompression()))}
}

func (p *testTopic) between(since, until time.Time) kafka.Topic {
	topic := p.Topic
	topic.Since, topic.Until = since, until
	return topic
}

// produce sets the records' offsets.
func (p *testTopic) produce(client *kgo.Client, records ...*kgo.Record) {
	p.t.Helper()
	for _, r := range records {
		r.Topic = p.Name
	}
	noError(p.t, client.ProduceSync(p.t.Context(), records...).FirstErr())
}

// put adds values to the first partition, an hour apart from a time on.
func (p *testTopic) put(from time.Time, values ...string) (records []*kgo.Record) {
	for i, value := range values {
		records = append(records, &kgo.Record{Value: []byte(value), Timestamp: from.Add(time.Duration(i) * time.Hour)})
	}
	p.produce(p.client, records...)
	return records
}

// job returns a job file whose main input is the topic, with more keys and lines.
func (p *testTopic) job(keys, rest string) string {
	return scratchFile(p.t, fmt.Sprintf("from: {kafka: %q, topic: %s, %s}\n%s", p.Brokers[0], p.Name, keys, rest))
}

// readTopic returns the records, and calls meanwhile, if set, once it has the first.
func readTopic(t *testing.T, topic kafka.Topic, splitSize int64, meanwhile func()) ([]kafka.Record, error) {
	s, err := rdd.NewSession(rdd.Config{SplitSize: splitSize, Cores: 2, Memory: 32 << 20}) // so that fetches are small
	noError(t, err)
	defer s.Close()
	first, resume, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var records []kafka.Record
	go func() {
		defer close(ended)
		records, err = rdd.Collect(t.Context(), rdd.Map(kafka.Read(s, topic), func(r kafka.Record) kafka.Record {
			select {
			case first <- struct{}{}:
				<-resume
			case <-resume:
			}
			return r
		}))
	}()
	func() {
		defer close(resume)
		if meanwhile != nil {
			select {
			case <-first:
				meanwhile()
			case <-ended:
			}
		}
	}()
	<-ended
	return records, err
}

func expectRecords(t *testing.T, topic kafka.Topic, splitSize int64, meanwhile func(), want []*kgo.Record) {
	t.Helper()
	got, err := readTopic(t, topic, splitSize, meanwhile)
	noError(t, err)
	if len(got) != len(want) {
		t.Fatalf("%d records, want %d", len(got), len(want))
	}
	for i, w := range want {
		g := got[i]
		if g.Partition != int(w.Partition) || g.Offset != w.Offset || g.Time.UnixMilli() != w.Timestamp.UnixMilli() ||
			string(g.Key) != string(w.Key) || string(g.Value) != string(w.Value) || g.Tombstone != (w.Value == nil) || fmt.Sprint(g.Headers) != fmt.Sprint(w.Headers) {
			t.Fatalf("record %d is %.200v, want %.200v", i, g, *w)
		}
	}
}

// clicks fills a topic of three partitions with three days of events, in every codec
// and up to two hours out of order. It returns each day's, as offsets by time give them.
func (p *testTopic) clicks() (days [3][]*kgo.Record) {
	const count = 15_000
	random, all := rand.New(rand.NewPCG(1, 2)), make([]*kgo.Record, count)
	for i := range all {
		all[i] = &kgo.Record{
			Partition: random.Int32N(3), Key: fmt.Append(nil, i), Headers: []kgo.RecordHeader{{Key: "trace", Value: fmt.Append(nil, -i)}},
			Value:     fmt.Appendf(nil, `{"user_id": %d, "kind": %q, "amount": %d.25}`, i, []string{"view", "buy"}[i%2], i),
			Timestamp: kafkaDay.Add(72*time.Hour/count*time.Duration(i) - 24*time.Hour - time.Duration(random.Int64N(int64(2*time.Hour)))),
		}
	}
	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		p.produce(p.broker.Client(p.t, kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(16<<10)), all[i*count/5:(i+1)*count/5]...)
	}
	slices.SortStableFunc(all, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	reached := map[int32]int{}
	for _, r := range all {
		for day, midnight := range []time.Time{kafkaDay, kafkaNextDay} {
			if !r.Timestamp.Before(midnight) {
				reached[r.Partition] = max(reached[r.Partition], day+1)
			}
		}
		days[reached[r.Partition]] = append(days[reached[r.Partition]], r)
	}
	return days
}

// keepWriting adds records until the test ends. Every other claims to be from kafkaDay.
func (p *testTopic) keepWriting() {
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for i := int32(0); p.t.Context().Err() == nil; i++ {
			stamp := []time.Time{time.Now(), kafkaDay.Add(time.Hour)}[i%2]
			p.client.ProduceSync(p.t.Context(), &kgo.Record{Topic: p.Name, Partition: i % 3, Timestamp: stamp, Value: []byte(`{"kind": "new"}`)})
			time.Sleep(5 * time.Millisecond)
		}
	}()
	p.t.Cleanup(func() { <-stopped })
}

func TestKafkaADayGivesTheSameRowsTwiceWhileProducersWrite(t *testing.T) {
	p, db := newTopic(t, 3), duckdbtest.Open(t)
	days := p.clicks()
	expectRecords(t, p.between(time.Time{}, kafkaDay), 0, nil, days[0])
	expectRecords(t, p.between(kafkaNextDay, time.Now()), 0, nil, days[2])
	p.keepWriting()
	expectRecords(t, p.between(kafkaDay, kafkaNextDay), 20<<10, nil, days[1])

	var want [][]string
	for _, r := range days[1] {
		want = append(want, []string{fmt.Sprint(r.Partition), fmt.Sprint(r.Offset), fmt.Sprint(r.Timestamp.UnixMilli()), string(r.Value)})
	}
	root := t.TempDir()
	args := []string{"run", "../examples/jobs/clicks.yaml", "-p", "brokers=" + p.Brokers[0], "-p", "topic=" + p.Name, "-p", "day=2025-03-01", "-p", "root=" + root}
	for _, splitSize := range []string{"30KB", "1GB"} {
		rddbatch(t, nil, append(args, "--split-size", splitSize)...)
		got := db.Query(`select kafka_partition, kafka_offset, epoch_ms(ts), printf('{"user_id": %d, "kind": "%s", "amount": %s}', user_id, kind, amount::text)
			from '` + root + `/clicks/dt=2025-03-01/kind=*/*.parquet' order by 1, 2`)
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("splits of %s give %d rows, want %d, or other ones", splitSize, len(got), len(want))
		}
	}
	if plan := rddbatch(t, nil, append(args, "--dry-run")...); !strings.Contains(plan, fmt.Sprintf("offsets %d to ", days[1][0].Offset)) {
		t.Errorf("the dry run does not give the offsets:\n%s", plan)
	}
	if ranges, err := engine.Topic(p.Topic).Ranges(t.Context()); err != nil || !slices.Equal(ranges[2].Hosts(), []string{"127.0.0.1"}) {
		t.Errorf("%v do not prefer their leader: %v", ranges, err)
	}
	groups, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), p.client)
	if err != nil || len(groups.Groups) > 0 {
		t.Errorf("reading has left the groups %v: %v", groups.Groups, err)
	}
}

func TestKafkaGivesOnlyCommittedRecordsWhereverARangeEnds(t *testing.T) {
	p, random := newTopic(t, 1), rand.New(rand.NewPCG(3, 4))
	type producer struct {
		*kgo.Client
		open []*kgo.Record
	}
	var committed []*kgo.Record
	write := func(w *producer) {
		if w.open == nil {
			noError(t, w.BeginTransaction())
		}
		records := []*kgo.Record{kgo.StringRecord(fmt.Sprint(random.Int())), kgo.StringRecord("second")}
		p.produce(w.Client, records...)
		w.open = append(w.open, records...)
	}
	end := func(w *producer, commit bool) {
		if noError(t, w.EndTransaction(t.Context(), kgo.TransactionEndTry(commit))); commit {
			committed = append(committed, w.open...)
			slices.SortFunc(committed, func(a, b *kgo.Record) int { return cmp.Compare(a.Offset, b.Offset) })
		}
		w.open = nil
	}
	var producers [2]*producer
	for i := range producers {
		producers[i] = &producer{Client: p.broker.Client(t, kgo.TransactionalID(fmt.Sprint(p.Name, i)), kgo.TransactionTimeout(10*time.Minute))}
	}
	for range 30 {
		if w := producers[random.IntN(2)]; w.open != nil && random.IntN(3) > 0 {
			end(w, random.IntN(2) == 0)
		} else {
			write(w)
		}
	}
	for _, w := range producers {
		write(w)
		end(w, false)
	}
	now := func() time.Time {
		time.Sleep(2 * time.Millisecond)
		return time.Now().Add(-time.Millisecond / 2)
	}
	for _, splitSize := range []int64{1, 150, 0} {
		expectRecords(t, p.between(kafkaDay, now()), splitSize, nil, committed)
	}

	// What follows the start of an open transaction is out of sight, committed or not.
	write(producers[0])
	before, later := slices.Clone(committed), p.put(time.Now(), "outside any transaction")
	expectRecords(t, p.Topic, 0, nil, before)
	day := p.between(kafkaDay, now())
	impatient := day
	impatient.Timeout = time.Second
	eventually(t, "the error names the transaction", func() bool { // a loaded broker may first miss that timeout
		_, err := readTopic(t, impatient, 0, nil)
		if err == nil {
			t.Fatal("a day that an open transaction reaches into was read")
		}
		return strings.Contains(err.Error(), fmt.Sprintf("a transaction that began at offset %d", producers[0].open[0].Offset))
	})
	ended := make(chan error)
	time.AfterFunc(200*time.Millisecond, func() { ended <- producers[0].EndTransaction(context.WithoutCancel(t.Context()), kgo.TryCommit) })
	expectRecords(t, day, 0, nil, slices.Concat(before, producers[0].open, later))
	noError(t, <-ended)
}

func TestKafkaPassesOverWhatCompactionHasTaken(t *testing.T) {
	p := newTopic(t, 1, "cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0", "delete.retention.ms=3153600000000")
	random, latest := rand.New(rand.NewPCG(5, 6)), map[string]*kgo.Record{}
	for batch := range 12 {
		var records []*kgo.Record
		for range 20 {
			r := &kgo.Record{Key: fmt.Append(nil, random.IntN(25)), Timestamp: kafkaDay.Add(time.Duration(batch) * time.Millisecond)}
			if random.IntN(4) > 0 {
				r.Value = fmt.Append(nil, batch)
			}
			records, latest[string(r.Key)] = append(records, r), r
		}
		p.produce(p.client, records...)
	}
	p.produce(p.client, &kgo.Record{Key: []byte("rolls the segment"), Timestamp: kafkaNextDay})
	var want []*kgo.Record
	for _, r := range latest {
		want = append(want, r)
	}
	slices.SortFunc(want, func(a, b *kgo.Record) int { return cmp.Compare(a.Offset, b.Offset) })
	day := p.between(kafkaDay, kafkaNextDay)
	eventually(t, "the topic is compacted", func() bool {
		time.Sleep(50 * time.Millisecond)
		records, err := readTopic(t, day, 0, nil)
		noError(t, err)
		return len(records) <= len(want)
	})
	for _, splitSize := range []int64{1, 40, 0} {
		expectRecords(t, day, splitSize, nil, want)
	}
}

func TestKafkaValuesBecomeRows(t *testing.T) {
	json, csv := newTopic(t, 1), newTopic(t, 1)
	json.produce(json.client,
		&kgo.Record{Key: []byte("7"), Value: []byte("{\n  \"n\": 1\n}"), Timestamp: kafkaDay},
		&kgo.Record{Key: []byte("8"), Timestamp: kafkaDay},
		&kgo.Record{Key: []byte("9"), Value: []byte(`{"n": "x"}`), Timestamp: kafkaDay},
		&kgo.Record{Key: []byte("\xff"), Value: []byte(`{"n": 4}`), Timestamp: kafkaDay},
		&kgo.Record{Value: []byte(`{"n": 0, "_offset": 99}`), Timestamp: kafkaDay})
	for range 3 {
		json.put(kafkaNextDay, slices.Repeat([]string{"{}"}, 400)...)
	}
	json.put(time.Now(), `{"rare": true}`)
	csv.put(kafkaDay, "1;\"a\nb\"", ";", `2;"open`, "3;c\n")
	const day, rows, tolerant = "since: 2025-03-01, until: 2025-03-02, ", "to: {path: '-', format: csv, header: false}\n", "bad_rows: {max: 2}\n"
	rejects := t.TempDir() + "/rejects"
	for _, test := range []struct {
		job  string
		code int
		want string // its output, or a part of its error
	}{
		{json.job(day+"format: jsonl, columns: {n: int, _key: int}", "steps: [select: [_key, _partition, _offset, _time, n]]\nbad_rows: {max: 2, save: "+rejects+"}\n"+rows), 0,
			"7,0,0,2025-03-01T00:00:00+00:00,1\n8,0,1,2025-03-01T00:00:00+00:00,\n,0,4,2025-03-01T00:00:00+00:00,0\n"},
		{json.job(day+"format: jsonl", "to: '-'"), 0, `{"n":1}` + "\n" + `{"n":null}` + "\n" + `{"n":"x"}` + "\n" + `{"n":4}` + "\n" + `{"n":0}` + "\n"},
		{json.job("format: jsonl", "steps: [where: rare is not null, select: [_offset]]\n"+rows), 0, "1205\n"},
		{json.job("format: jsonl", "steps: [select: [rear]]\n"+rows), 2, `unknown column "rear"`},
		{json.job(day+"format: jsonl, columns: {n: int}", rows), 6, "topic " + json.Name + ", partition 0, offset 2: n: "},
		{json.job(day+"format: jsonl", "steps: [select: [_key]]\n"+rows), 6, "offset 3: _key: it is not UTF-8"},
		{json.job("format: jsonl, columns: {n: int}", "steps: [where: 1 // n = 1]\nbad_rows: {max: 1}\n"+rows), 6, "partition 0, offset 4: "},
		{json.job("since: 2025-01-01, until: 2025-01-02, format: jsonl, columns: {n: int}", "steps: [aggregate: {rows: count(n)}]\n"+rows), 0, "0\n"},
		{csv.job(day+`format: csv, delimiter: ";", columns: {n: int, s: string}`, "steps: [select: [_offset, n, s]]\n"+tolerant+rows), 0, "0,1,\"a\nb\"\n1,,\n3,3,c\n"},
		{csv.job(`since: "2025-03-01 02:00", until: "2025-03-01 03:00"`, "timezone: Europe/Berlin\nto: '-'"), 0, ";\n"},
	} {
		result := tryRddbatch(t, nil, "run", test.job)
		if result.code != test.code || test.code == 0 && result.stdout != test.want || test.code != 0 && !strings.Contains(result.stderr, test.want) {
			job, _ := os.ReadFile(test.job)
			t.Errorf("%s\ngives %+v, want exit code %d and %q", job, result, test.code, test.want)
		}
	}
	want := fmt.Sprintf("topic %s, partition 0 2 {\"n\": \"x\"}\ntopic %[1]s, partition 0 3 {\"n\": 4}\n", json.Name)
	if got := linesOf(t, nil, rejects, "concat(file, ' ', line, ' ', text)"); got != want {
		t.Errorf("the bad rows are saved as\n%swant\n%s", got, want)
	}
}

func TestKafkaALateRecordDoesNotAppendADayAgain(t *testing.T) {
	p, out := newTopic(t, 1), t.TempDir()+"/out"
	job := p.job("since: 2025-03-01, until: 2025-03-02", "to: {mode: append, path: "+out+"}")
	for _, value := range []string{"in time", "late"} {
		p.put(kafkaDay, value)
		rddbatch(t, nil, "run", job)
	}
	if got := linesOf(t, nil, out, "line"); got != "in time\n" {
		t.Errorf("the output has %q", got)
	}
}

// The whole topic fits in one fetch, and unpacks to eight times the budget.
func TestKafkaKeepsToTheMemoryBudget(t *testing.T) {
	p, dir := newTopic(t, 1), t.TempDir()
	value, records := []byte(strings.Repeat("x", 8<<10)), make([]*kgo.Record, 32<<10)
	for i := range records {
		records[i] = &kgo.Record{Value: value}
	}
	p.produce(p.broker.Client(t, kgo.ProducerBatchCompression(kgo.ZstdCompression())), records...)
	job := p.job("", "steps: [aggregate: {bytes: sum(length(line))}]\nto: {path: bytes.csv, single_file: true}")
	peak := peakMemory(t, dir, `exec "$0" run --quiet --memory 32MB `+job)
	if got, err := os.ReadFile(dir + "/bytes.csv"); string(got) != fmt.Sprintln("bytes\n"+fmt.Sprint(256<<20)) || peak > (32*5/4+64)<<20 {
		t.Errorf("it read %q in %d MB: %v", got, peak>>20, err)
	}
}
