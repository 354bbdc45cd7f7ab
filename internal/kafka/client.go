package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/internal/retry"
)

const (
	defaultTimeout = time.Minute

	// contactTimeout is for brokers that have never answered, whose address may be wrong.
	contactTimeout = 10 * time.Second

	// requestTimeout is Kafka's own default for one answer.
	requestTimeout = 30 * time.Second
)

// A client is connections to a topic's brokers, for the driver or for one task.
type client struct {
	Topic
	wire     *kgo.Client
	unpacker unpacker
}

// connect returns a client, which dials when it is first used.
func (t Topic) connect(ctx context.Context) (*client, error) {
	secure, tlsErr := t.tlsConfig()
	login, loginErr := t.login()
	if err := cmp.Or(tlsErr, loginErr); err != nil {
		return nil, retry.Permanent(err)
	}
	t.Timeout = cmp.Or(t.Timeout, defaultTimeout)
	c := &client{Topic: t}
	wire, err := kgo.NewClient(
		kgo.WithContext(ctx), kgo.SeedBrokers(t.Brokers...), kgo.ClientID("rddbatch"), kgo.DisableClientMetrics(),
		kgo.DialTLSConfig(secure), kgo.SASL(login...),
		kgo.DialTimeout(min(t.Timeout, contactTimeout)), kgo.RequestTimeoutOverhead(min(t.Timeout, requestTimeout)),
		kgo.RequestRetries(0), // persist does that
		kgo.WithPools(&c.unpacker), kgo.MaxDecompressBatchBytes(largestBatch), kgo.BrokerMaxReadBytes(largestBatch),
	)
	if err != nil {
		return nil, retry.Permanent(err)
	}
	c.wire, c.unpacker.codecs = wire, wire.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	return c, nil
}

// persist repeats an attempt while its faults may pass, such as those of a restart.
func (c *client) persist(ctx context.Context, patience time.Duration, attempt func() error) error {
	policy := retry.Policy{First: 20 * time.Millisecond, Longest: time.Second, Patience: patience}
	err := policy.Do(ctx, func() error { return c.explain(attempt()) })
	if err != nil && ctx.Err() == nil && !retry.IsPermanent(err) {
		return fmt.Errorf("gave up after %v: %w", patience, err)
	}
	return err
}

// explain marks the faults that will not pass, and says what to do about them.
func (c *client) explain(err error) error {
	refusal, refused := errors.AsType[*kerr.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return retry.Permanent(fmt.Errorf("the broker refuses the user %q or the password", c.User))
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return retry.Permanent(fmt.Errorf("the broker does not offer SASL %s on this port", strings.ToUpper(c.SASL)))
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return retry.Permanent(errors.New("access is denied: the user needs the right to Read the topic"))
	case untrusted:
		return retry.Permanent(fmt.Errorf("%w: check the broker's name, and give the CA that signed its certificate", err))
	case refused && !refusal.Retriable:
		return retry.Permanent(err)
	case network != nil && network.Op == "remote error":
		return fmt.Errorf("%w: the broker may want a client certificate, or another one", err)
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return errors.New("the broker hung up, as it does when it stops, or expects other TLS or SASL settings")
	}
	return err
}

// A layout says where a topic's partitions are.
type layout struct {
	id      [16]byte
	leaders []kmsg.MetadataResponseBroker // by partition; NodeID is noLeader while there is none
}

const noLeader = -1

// locate asks any broker about the topic. That does not create it, since the
// request does not allow it to.
func (c *client) locate(ctx context.Context) (layout, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.Name}}
	response, err := request.RequestWith(ctx, c.wire)
	if err != nil {
		return layout{}, err
	} else if len(response.Topics) != 1 {
		return layout{}, errNoAnswer
	}
	topic := response.Topics[0]
	if err := kerr.ErrorForCode(topic.ErrorCode); err != nil || len(topic.Partitions) == 0 {
		return layout{}, cmp.Or(err, errNoAnswer)
	}
	hosts, leaders := map[int32]string{}, map[int32]int32{}
	for _, broker := range response.Brokers {
		hosts[broker.NodeID] = broker.Host
	}
	for _, p := range topic.Partitions {
		leaders[p.Partition] = p.Leader
	}
	l := layout{id: topic.TopicID}
	for partition := range int32(len(topic.Partitions)) {
		leader, listed := leaders[partition]
		if !listed {
			return layout{}, errNoAnswer
		}
		l.leaders = append(l.leaders, kmsg.MetadataResponseBroker{NodeID: leader, Host: hosts[leader]})
	}
	return l, nil
}

var errNoAnswer = errors.New("the broker's answer leaves out what was asked for")

// topicNames lists the topics that the user may see, if the broker will say.
func (c *client) topicNames(ctx context.Context) (names []string) {
	if response, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.wire); err == nil {
		for _, topic := range response.Topics {
			if topic.Topic != nil {
				names = append(names, *topic.Topic)
			}
		}
	}
	return names
}
