package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/integration/faultproxy"
	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/rdd"
	"github.com/rddbatch/rddbatch/rdd/kafka"
)

// fill adds a day of records, of more bytes than a task fetches ahead.
func (p *testTopic) fill() []*kgo.Record {
	records := make([]*kgo.Record, 600)
	for i := range records {
		records[i] = &kgo.Record{Value: fmt.Appendf(nil, "%010000d", i), Timestamp: kafkaDay.Add(time.Duration(i) * time.Minute)}
	}
	p.produce(p.broker.Client(p.t, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(64<<10)), records...)
	return records
}

func (p *testTopic) deleteBefore(offset int64) {
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: p.Name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}}}
	eventually(p.t, "the partition has a leader", func() bool { // a broker that stalls is fenced for a moment
		response, err := request.RequestWith(p.t.Context(), p.client)
		noError(p.t, err)
		if err = kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode); !kerr.IsRetriable(err) {
			noError(p.t, err)
		}
		return err == nil
	})
}

func expectFailure(t *testing.T, env []string, job string, code int, phrase string) {
	t.Helper()
	result := tryRddbatch(t, env, "run", job)
	if t.Log(result.stderr); result.code != code || result.stdout != "" || !strings.Contains(result.stderr, phrase) {
		t.Errorf("got %+v, want exit code %d and %q", result, code, phrase)
	}
}

func TestKafkaADayIsTheSameAfterARestartInMidRead(t *testing.T) {
	p, cut := newTopic(t, 1), newTopic(t, 1)
	want := p.fill()
	cut.fill()
	s, err := rdd.NewSession(rdd.Config{})
	noError(t, err)
	defer s.Close()
	planned := kafka.Read(s, cut.Topic)
	_, err = rdd.NumPartitions(t.Context(), planned)
	noError(t, err)

	day, ended := p.between(kafkaDay, kafkaNextDay), make(chan struct{})
	day.Timeout = 5 * time.Minute
	expectRecords(t, day, 0, func() {
		p.broker.Kill(t)
		// The other topic loses the end of its log, as in a power cut.
		noError(t, os.Truncate(filepath.Join(p.broker.Logs, cut.Name+"-0", "00000000000000000000.log"), 3<<20))
		go func() {
			defer close(ended)
			p.broker.Restart(t)
		}()
		t.Cleanup(func() { <-ended })
	}, want)
	<-ended
	expectRecords(t, day, 0, nil, want)

	cut.fill() // which gives the lost offsets to other records
	_, err = rdd.Count(t.Context(), planned)
	expectPermanent(t, err, "topic "+cut.Name+", partition 0, offset 3", "has lost records")
}

func TestKafkaGetsOverDroppedConnectionsAndGivesUpOnDeadOnes(t *testing.T) {
	p := newTopic(t, 1)
	want, proxy := p.fill(), faultproxy.StartAt(t, p.broker.Relay, p.broker.BehindRelay, 1)
	p.Brokers, p.Timeout = []string{proxy.Addr()}, time.Minute
	expectRecords(t, p.Topic, 0, func() { proxy.Inject(faultproxy.Faults{Drop: 1, Within: 2 << 20, Limit: 4}) }, want)
	if proxy.Struck() == 0 {
		t.Error("no connection was dropped")
	}
	proxy.Inject(faultproxy.Faults{Drop: 1, Within: 200, Limit: 4})
	if got := rddbatch(t, nil, "run", p.job("", "steps: [aggregate: {n: count(*)}]\nto: '-'")); got != "600\n" || proxy.Struck() != 4 {
		t.Errorf("it counts %q, with %d connections dropped", got, proxy.Struck())
	}

	proxy.Inject(faultproxy.Faults{Stall: 1})
	expectFailure(t, nil, p.job("timeout: 1s", "to: '-'"), 1, "gave up after 1s")
}

func TestKafkaNeedsOnlyOneOfItsBrokersToAnswer(t *testing.T) {
	p := newTopic(t, 1)
	p.put(kafkaDay, "hello")
	p.Brokers = []string{p.broker.Relay + ", " + p.broker.Plain}
	if got := rddbatch(t, nil, "run", p.job("", "to: '-'")); got != "hello\n" {
		t.Errorf("it reads %q", got)
	}
}

func TestKafkaRefusesADayThatMayHaveExpired(t *testing.T) {
	p := newTopic(t, 1, "segment.ms=3600000")
	p.put(kafkaDay.Add(-2*time.Hour), "a", "b")
	early, late := p.put(kafkaDay.Add(time.Hour), "c"), p.put(kafkaDay.Add(10*time.Hour), "d", "e")
	p.put(kafkaNextDay, "f")
	day := p.between(kafkaDay, kafkaNextDay)
	lenient := day
	lenient.AllowExpired = true

	p.deleteBefore(1)
	expectRecords(t, day, 0, nil, slices.Concat(early, late))
	for _, step := range []struct {
		start int64
		left  []*kgo.Record
	}{{2, slices.Concat(early, late)}, {4, late[1:]}, {5, nil}, {6, nil}} {
		p.deleteBefore(step.start)
		_, err := readTopic(t, day, 0, nil)
		expectPermanent(t, err, "partition 0: records from 2025-03-01T00:00:00Z on may have expired", fmt.Sprint("before offset ", step.start))
		expectRecords(t, lenient, 0, nil, step.left)
	}
	expectFailure(t, nil, p.job("since: 2025-03-01, until: 2025-03-02", "to: '-'"), 1, "may have expired")
}

func TestKafkaFailsIfRecordsGoInMidRead(t *testing.T) {
	p := newTopic(t, 1)
	p.fill()
	_, err := readTopic(t, p.Topic, 0, func() { p.deleteBefore(550) })
	expectPermanent(t, err, "topic "+p.Name+", partition 0, offset ", "before offset 550 have expired")

	p.fill()
	_, err = readTopic(t, p.Topic, 0, func() {
		request := kmsg.NewPtrDeleteTopicsRequest()
		request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &p.Name}}
		_, err := request.RequestWith(t.Context(), p.client)
		noError(t, err)
		eventually(t, "the topic is gone", func() bool {
			_, err := readTopic(t, p.between(time.Now(), time.Time{}), 0, nil)
			return err != nil && strings.Contains(err.Error(), "no such topic")
		})
		p.broker.Topic(t, p.Name, 1)
		p.fill()
		p.fill()
	})
	expectPermanent(t, err, "deleted and made anew")
}

func TestKafkaBadInputFailsWithItsCause(t *testing.T) {
	p := newTopic(t, 1, "message.timestamp.after.max.ms=9223372036854775807")
	p.put(time.Now().AddDate(5, 0, 0), "from a wrong clock")
	p.put(kafkaDay, "hidden behind it")
	expectFailure(t, nil, p.job("since: 2025-03-01, until: 2025-03-02", "to: '-'"), 1, "partition 0: offset 0 is stamped")
	expectFailure(t, nil, p.job("until: 2999-01-01", "to: '-'"), 1, "until is 2999-01-01T00:00:00Z, which is in the future")
	meant := p.Name
	p.Name += "s"
	for range 2 { // the first did not create it
		expectFailure(t, nil, p.job("", "to: '-'"), 5, fmt.Sprintf("there is no such topic; did you mean %q", meant))
	}
}

// login returns the keys of a job that comes in by SASL over TLS.
func (p *testTopic) login(mechanism string) string {
	p.Brokers = []string{p.broker.Login}
	return fmt.Sprintf("tls_ca: %s, sasl: %s, user: %s, password_env: WORD", p.broker.CA, mechanism, p.broker.User)
}

func TestKafkaLogsInAndKeepsThePasswordToItself(t *testing.T) {
	p, dir := newTopic(t, 1), t.TempDir()
	p.put(kafkaDay, "hello")
	b := p.broker
	for _, mechanism := range []string{"plain", "SCRAM-SHA-256", "scram-sha-512"} {
		job := p.job(p.login(mechanism), "to: {mode: replace, path: "+dir+"/out}")
		for password, want := range map[string]string{b.Password: "Read 1 row ", b.Password + "x": `refuses the user "reader" or the password`, "": "WORD, which is to hold the password, is empty or not set"} {
			result := tryRddbatch(t, []string{"WORD=" + password}, "run", job, "--report", dir+"/report.json", "--metrics-file", dir+"/metrics.prom")
			if !strings.Contains(result.stderr, want) || (result.code == 0) != (password == b.Password) {
				t.Errorf("%s: got %+v, want %q", mechanism, result, want)
			}
			expectNoPassword(t, result.stderr, dir)
		}
	}
	env := []string{"WORD=" + b.Password}
	expectFailure(t, env, p.job("tls: true, sasl: plain, user: reader, password_env: WORD", "to: '-'"), 1, "give the CA")

	deny := kmsg.NewPtrCreateACLsRequest()
	deny.Creations = []kmsg.CreateACLsRequestCreation{{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: p.Name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
		Principal: "User:" + b.User, Host: "*", Operation: kmsg.ACLOperationAll, PermissionType: kmsg.ACLPermissionTypeDeny,
	}}
	p.Brokers = []string{b.Mutual}
	if got := rddbatch(t, nil, "run", p.job(fmt.Sprintf("tls_ca: %s, tls_cert: %s, tls_key: %s", b.CA, b.Cert, b.Key), "to: '-'")); got != "hello\n" {
		t.Errorf("with a client certificate it reads %q", got)
	}
	_, err := deny.RequestWith(t.Context(), p.client)
	noError(t, err)
	eventually(t, "access is denied", func() bool {
		return strings.Contains(tryRddbatch(t, env, "run", p.job(p.login("plain"), "to: '-'")).stderr, "access is denied")
	})
}

// Each of these looks like a broker that is restarting, so it takes a timeout to tell.
func TestKafkaNamesTheSettingsThatMayBeWrong(t *testing.T) {
	p := newTopic(t, 1)
	b, waiting := p.broker, map[*background]string{}
	for _, test := range [][3]string{
		{b.Login, "tls_ca: " + b.CA, "SASL"},
		{b.Login, "", "TLS|tls endpoint"},
		{b.Plain, "tls: true", "TLS"},
		{b.Mutual, "tls_ca: " + b.CA, "TLS|client certificate"},
		{b.Relay, "", "connection refused"},
	} {
		p.Brokers = test[:1]
		waiting[inBackground(t, nil, "run", p.job("timeout: 1s, "+test[1], "to: '-'"))] = test[2]
	}
	for job, cause := range waiting {
		// On a loaded machine the broker may not answer in time.
		if job.expect(t, 1, "gave up after 1s"); !regexp.MustCompile(cause + "|timeout|deadline").Match(job.stderr.Bytes()) {
			t.Errorf("it does not say %s: %s", cause, &job.stderr)
		}
	}
}

func TestKafkaOnYARN(t *testing.T) {
	s, p, dir := newYARNSite(t, testbed.YARN(t)), newTopic(t, 3), t.TempDir()
	days := p.clicks()
	job := p.job("since: 2025-03-01, until: 2025-03-02, format: jsonl, "+p.login("scram-sha-512"), `
params: {out: path}
steps: [select: [_partition, _offset, user_id]]
to: {path: "${out}", format: tsv, header: false}`)
	s.env = append(s.env, "WORD="+p.broker.Password)
	s.run(0, "run", job, "-p", "out="+s.url("here"))
	said := s.run(0, "run", job, "-p", "out="+s.url("there"), "--runner", "yarn", "--workers", "1", "--split-size", "50KB", "--report", dir+"/report.json")
	if s.expectSameParts("here", "there"); strings.Count(s.parts("there"), "\n") != len(days[1]) {
		t.Errorf("the day has %d records, and the job says\n%s", len(days[1]), said)
	}
	expectNoPassword(t, said+fmt.Sprint(s.expectNothingLeft()), dir, s.Folder())
}
