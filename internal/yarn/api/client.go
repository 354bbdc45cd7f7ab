package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/kerberos"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// A Client submits applications and watches them. It is safe for concurrent use.
type Client struct {
	// Address is that of the first ResourceManager, and Principal is its own on a
	// secure cluster.
	Address, Principal string

	identity kerberos.Identity
	rpc      *rpc.Client
}

// NewClient returns a client, which connects when it is first called.
func NewClient(site conf.Config) (*Client, error) {
	options, err := managerOptions(site, "ApplicationClientProtocolPB", "address", "8032")
	if err != nil {
		return nil, err
	}
	c := &Client{Address: options.Addresses[0]}
	if site.UsesKerberos() {
		const key = "yarn.resourcemanager.principal"
		if site.Get(key) == "" {
			return nil, errors.New(key + " is not set; it must be the ResourceManager's principal, such as rm/_HOST@EXAMPLE.COM")
		}
		host, _, _ := net.SplitHostPort(c.Address)
		c.Principal = strings.Replace(site.Get(key), "_HOST", strings.ToLower(host), 1)
		options.Kerberos = &rpc.Kerberos{Identity: &c.identity, Server: cmp.Or(site.Get(key+".pattern"), site.Get(key))}
		if options.Kerberos.Protection, err = protection(site); err != nil {
			return nil, err
		}
	}
	c.rpc = rpc.NewClient(options)
	return c, nil
}

// Close closes the connections.
func (c *Client) Close() {
	c.rpc.Close()
	c.identity.Close()
}

// An ApplicationID names an application.
type ApplicationID struct{ Cluster, Number uint64 }

const (
	idFormat  = "application_%d_%04d"
	idNumber  = 1
	idCluster = 2
)

func (id ApplicationID) String() string { return fmt.Sprintf(idFormat, id.Cluster, id.Number) }

// ParseApplicationID undoes [ApplicationID.String].
func ParseApplicationID(text string) (id ApplicationID, ok bool) {
	_, err := fmt.Sscanf(text, "application_%d_%d", &id.Cluster, &id.Number)
	return id, err == nil && id.String() == text
}

// subject starts a message about an application, which is its first field in all of them.
func (id ApplicationID) subject() wire.Message {
	return wire.Message{}.Bytes(1, wire.Message{}.Uint(idNumber, id.Number).Uint(idCluster, id.Cluster))
}

// NewApplication reserves an ID, and also returns the size of the largest container.
func (c *Client) NewApplication(ctx context.Context) (ApplicationID, Resource, error) {
	const idField, largestField = 1, 2
	response, err := call(ctx, c.rpc, "getNewApplication", nil)
	id, idErr := wire.Parse(response.Bytes(idField))
	largest, sizeErr := parseResource(response, largestField)
	return ApplicationID{id.Uint(idCluster), id.Uint(idNumber)}, largest, cmp.Or(err, idErr, sizeErr)
}

// A Node is a running NodeManager.
type Node struct {
	NodeID
	Rack     string
	Capacity Resource
}

// Nodes lists the running NodeManagers.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	const (
		states, running    = 1, 2
		reports            = 1
		id, rack, capacity = 1, 3, 5
	)
	response, err := call(ctx, c.rpc, "getClusterNodes", wire.Message{}.Uint(states, running))
	if err != nil {
		return nil, err
	}
	return parseEach(response, reports, func(report wire.Fields) (Node, error) {
		node, idErr := parseNodeID(report, id)
		size, sizeErr := parseResource(report, capacity)
		return Node{node, report.Text(rack), size}, cmp.Or(idErr, sizeErr)
	})
}

// A Submission is an application, with the container of its master.
type Submission struct {
	ID                ApplicationID
	Name, Type, Queue string
	Attempts          int
	Size              Resource
	Launch            Launch
}

// Fields of ApplicationSubmissionContextProto.
const (
	submissionName     = 2
	submissionQueue    = 3
	submissionLaunch   = 5
	submissionAttempts = 8
	submissionSize     = 9
	submissionType     = 10
)

// Submit hands an application in. Only its report tells whether it was accepted.
func (c *Client) Submit(ctx context.Context, s Submission) error {
	const submission = 1
	_, err := call(ctx, c.rpc, "submitApplication", wire.Message{}.Bytes(submission, s.ID.subject().
		Text(submissionName, s.Name).Text(submissionType, s.Type).Text(submissionQueue, s.Queue).
		Uint(submissionAttempts, uint64(s.Attempts)).Bytes(submissionSize, s.Size.encode()).Bytes(submissionLaunch, s.Launch.encode())))
	return err
}

// A Report says how an application stands.
type Report struct {
	IsUnknown, HasEnded bool
	Diagnostics         string
}

// Report asks how an application stands.
func (c *Client) Report(ctx context.Context, id ApplicationID) (Report, error) {
	const (
		report             = 1
		state, diagnostics = 8, 10
		finished           = 6 // only failed and killed follow it
	)
	f, err := call(ctx, c.rpc, "getApplicationReport", id.subject(), report)
	if isException(err, "ApplicationNotFoundException") {
		return Report{IsUnknown: true}, nil
	}
	return Report{HasEnded: f.Uint(state) >= finished, Diagnostics: f.Text(diagnostics)}, err
}

// Kill ends an application, if it has been submitted and has not ended.
func (c *Client) Kill(ctx context.Context, id ApplicationID, reason string) error {
	const diagnostics = 2
	err := callUntilDone(ctx, c.rpc, "forceKillApplication", id.subject().Text(diagnostics, reason))
	if isException(err, "ApplicationNotFoundException") {
		return nil
	}
	return err
}
