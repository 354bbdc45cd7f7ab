package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const kafkaVersion = "4.1.0"

var kafkaArtifacts = []string{"org.apache.kafka:kafka_2.13", "org.slf4j:slf4j-simple:1.7.36"}

// A Broker is Kafka in KRaft mode, on one node. It is always a plain process.
type Broker struct {
	*Server

	// Its addresses. Login takes SASL over TLS, and Mutual a client certificate.
	Plain, Login, Mutual string

	// Whoever comes in by BehindRelay is told that the broker is at Relay, where a
	// test may listen.
	Relay, BehindRelay string

	User, Password string
	CA, Cert, Key  string // files: what the broker shows, and what a client may
	Logs           string // the folder of its partitions
}

// Kafka returns the test binary's broker.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	return require(t, theBroker)
}

const brokerSettings = `process.roles=broker,controller
node.id=1
log.dirs={dir}/logs
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=OPEN
listeners=CONTROLLER://{controller},OPEN://{plain},LOGIN://{login},MUTUAL://{mutual},RELAYED://{behind}
advertised.listeners=OPEN://{plain},LOGIN://{login},MUTUAL://{mutual},RELAYED://{relay}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,OPEN:PLAINTEXT,LOGIN:SASL_SSL,MUTUAL:SSL,RELAYED:PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location={dir}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={dir}/client.crt
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
listener.name.login.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.login.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
auto.create.topics.enable=true
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.retention.ms=-1
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=4194304
broker.heartbeat.interval.ms=300
broker.session.timeout.ms=4000
initial.broker.registration.timeout.ms=240000
num.network.threads=1
num.io.threads=2
`

var theBroker = sync.OnceValues(func() (*Broker, error) {
	jars, err := fetchJars("kafka", kafkaVersion, kafkaArtifacts)
	if err != nil {
		return nil, err
	}
	dir, err := TempDir()
	if err != nil {
		return nil, err
	}
	b := &Broker{
		Plain: FreeAddress(), Login: FreeAddress(), Mutual: FreeAddress(), Relay: FreeAddress(), BehindRelay: FreeAddress(),
		User: "reader", Password: DatabasePassword, CA: dir + "/broker.crt", Cert: dir + "/client.crt", Key: dir + "/client.key", Logs: dir + "/logs",
	}
	if err := b.configure(dir); err != nil {
		return nil, err
	}
	java := func(args ...string) []string {
		return append([]string{"java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-classpath", jars + "/*"}, args...)
	}
	settings, account := filepath.Join(dir, "server.properties"), fmt.Sprintf("=[name=%s,password=%s]", b.User, b.Password)
	format := &Server{name: "format", dir: dir, ready: "Formatting ", command: java("kafka.tools.StorageTool", "format", "--config", settings,
		"--cluster-id", "rddbatchTestbedKafka0w", "--add-scram", "SCRAM-SHA-256"+account, "--add-scram", "SCRAM-SHA-512"+account)}
	if err := format.runOnce(); err != nil {
		return nil, err
	}
	b.Server = &Server{name: "kafka", dir: dir, ready: "Kafka Server started", command: java("kafka.Kafka", settings)}
	return b, b.start()
})

func (b *Broker) configure(dir string) error {
	brokerCert, brokerKey, brokerErr := selfSigned()
	clientCert, clientKey, clientErr := selfSigned()
	settings := strings.NewReplacer(
		"{dir}", dir, "{controller}", FreeAddress(), "{plain}", b.Plain, "{login}", b.Login, "{mutual}", b.Mutual,
		"{relay}", b.Relay, "{behind}", b.BehindRelay, "{user}", b.User, "{password}", b.Password,
	).Replace(brokerSettings)
	return errors.Join(brokerErr, clientErr, writeFiles(dir, map[string]string{
		"server.properties": settings, "broker.pem": brokerKey + brokerCert, "broker.crt": brokerCert, "client.crt": clientCert, "client.key": clientKey,
	}))
}

// Client returns a client that has every right, and produces each record to the
// partition that it names.
func (b *Broker) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(pollInterval), kgo.UnknownTopicRetries(-1), kgo.RetryTimeout(startTimeout))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// Topic makes a topic with NAME=VALUE settings, and returns its name, which is a new
// one unless one is given.
func (b *Broker) Topic(t testing.TB, name string, partitions int32, settings ...string) string {
	t.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: cmp.Or(name, uniqueName()), NumPartitions: partitions, ReplicationFactor: 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	create, describe, client := kmsg.NewPtrCreateTopicsRequest(), kmsg.NewPtrMetadataRequest(), b.Client(t)
	create.Topics, describe.Topics = []kmsg.CreateTopicsRequestTopic{topic}, []kmsg.MetadataRequestTopic{{Topic: &topic.Topic}}
	// A broker that is slow to show signs of life gets no topics for a while, and any
	// learns of one a moment after it is made.
	must(t, patient.Do(t.Context(), func() error {
		made, err := create.RequestWith(t.Context(), client)
		if err != nil {
			return err
		} else if code := made.Topics[0].ErrorCode; code != 0 && code != kerr.TopicAlreadyExists.Code {
			return kerr.ErrorForCode(code)
		}
		seen, err := describe.RequestWith(t.Context(), client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(seen.Topics[0].ErrorCode)
	}))
	return topic.Topic
}
