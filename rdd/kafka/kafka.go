// Package kafka reads the records that a Kafka topic got between two times, as a
// dataset. It stands apart from package rdd so that only the programs that use it
// carry the client.
//
//	clicks := kafka.Read(s, kafka.Topic{
//		Brokers: []string{"kafka-1:9092"}, Name: "clicks",
//		Since: day, Until: day.AddDate(0, 0, 1),
//	})
//	values := rdd.Map(clicks, func(r kafka.Record) string { return string(r.Value) })
//
// The first action fixes a range of offsets in each of the topic's partitions. Every
// committed record in it is read, or the action fails. No offset is committed.
//
// With workers, call [Read] inside [rdd.Define], and pass the [Topic] in the
// builder's argument.
package kafka

import (
	"context"
	"time"

	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/internal/kafka"
	"github.com/rddbatch/rddbatch/rdd"
)

// A Topic says what to read, and how to reach it. It is plain data.
type Topic struct {
	// Brokers are HOST:PORT. One that answers is enough to find the others.
	Brokers []string
	Name    string

	// In each partition, reading starts at the first record that is stamped Since or
	// later, and stops before the first that is stamped Until or later. Until must
	// have passed. A zero time is the start, or the end, of what the topic has.
	Since, Until time.Time

	// AllowExpired reads what is left where records after Since may have been
	// deleted, which is otherwise an error.
	AllowExpired bool

	// Timeout is how long a broker may be out of reach, or a transaction that began
	// before Until stay open. The default is a minute.
	Timeout time.Duration

	// TLS encrypts the connections, as does setting any of the next three. They are
	// PEM text: the authorities to trust in place of the system's, and a client's
	// certificate and key.
	TLS           bool
	CA, Cert, Key string

	// SASL is "plain", "scram-sha-256" or "scram-sha-512", or empty for no login.
	// PasswordEnv names the driver's environment variable that holds the password.
	SASL, User, PasswordEnv string
}

// String names the topic, and leaves out the secrets.
func (t Topic) String() string { return kafka.Topic(t).String() }

// A Record is one message.
type Record struct {
	Key, Value []byte // empty if null
	Headers    []Header

	// Tombstone says that the value is null, which marks the key as deleted.
	Tombstone bool

	Partition int
	Offset    int64
	Time      time.Time // in UTC
}

// A Header is one of a record's named values.
type Header struct {
	Key   string
	Value []byte
}

// Read returns a topic's records, by partition and then by offset. Each partition of
// the dataset is a range of offsets, which prefers the host of its leader.
func Read(s *rdd.Session, topic Topic) *rdd.Dataset[Record] {
	return rdd.FromSource(s, source{kafka.Topic(topic), s.Config()})
}

type source struct {
	topic  kafka.Topic
	config rdd.Config
}

type partition struct {
	Number int
	Range  kafka.Range
}

func (p partition) Index() int  { return p.Number }
func (p partition) Size() int64 { return p.Range.Bytes }

func (s source) Partitions(ctx context.Context) (partitions []partition, err error) {
	ranges, err := s.topic.Ranges(ctx)
	for i, r := range kafka.Split(ranges, s.config.SplitSize, s.config.Cores*max(s.config.Workers, 1)) {
		partitions = append(partitions, partition{i, r})
	}
	return partitions, err
}

func (source) PreferredLocations(p partition) rdd.Locations {
	return rdd.Locations{Hosts: p.Range.Hosts()}
}

func (s source) Compute(t *rdd.Task, p partition, yield func(Record) bool) error {
	var heap codec.Arena // so that records are their users' to keep
	return s.topic.Read(t, p.Range, func(records []*kafka.Record) bool {
		for _, r := range records {
			record := Record{
				Key: heap.Clone(r.Key), Value: heap.Clone(r.Value), Tombstone: r.Value == nil,
				Partition: int(p.Range.Partition), Offset: r.Offset, Time: r.Timestamp.UTC(),
			}
			for _, h := range r.Headers {
				record.Headers = append(record.Headers, Header{h.Key, heap.Clone(h.Value)})
			}
			if !yield(record) {
				return false
			}
		}
		return true
	})
}
