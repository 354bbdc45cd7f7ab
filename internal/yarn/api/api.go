// Package api makes the few calls of YARN's three protocols that an application
// needs: a client's and a master's to the ResourceManager, and a master's to the
// NodeManagers. It knows nothing of rddbatch.
//
// The constants name the fields of the messages in Hadoop's yarn_protos.proto and
// yarn_service_protos.proto.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rddbatch/rddbatch/internal/hadoop/conf"
	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

const (
	protocolPrefix = "org.apache.hadoop.yarn.api."

	timeout  = 12 * time.Second
	patience = 20 * time.Second
)

func protection(site conf.Config) (rpc.Protection, error) {
	level, err := rpc.WeakestProtection(site.List("hadoop.rpc.protection"))
	if err != nil {
		return 0, fmt.Errorf("hadoop.rpc.protection: %w", err)
	}
	return level, nil
}

// managerOptions describes one of the ResourceManager's services, whose address
// is under a key or else on its host.
func managerOptions(site conf.Config, protocol, key, port string) (rpc.Options, error) {
	const prefix = "yarn.resourcemanager."
	options := rpc.Options{Name: "ResourceManager", Protocol: protocolPrefix + protocol, User: conf.UserName(), Timeout: timeout, Patience: patience}
	ids := site.List(prefix + "ha.rm-ids")
	if !site.Bool(prefix+"ha.enabled") || len(ids) == 0 {
		ids = []string{""}
	}
	for _, id := range ids {
		name := func(key string) string { return strings.TrimSuffix(prefix+key+"."+id, ".") }
		clientHost, _, _ := net.SplitHostPort(site.Get(name("address")))
		address := cmp.Or(site.Get(name(key)), site.Get(name("hostname")), clientHost)
		if address == "" {
			return options, fmt.Errorf("no ResourceManager: neither %s nor %s is set in %s; set HADOOP_CONF_DIR", name(key), name("hostname"), conf.Dir())
		}
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(address, port)
		}
		options.Addresses = append(options.Addresses, address)
	}
	return options, nil
}

// call makes a call, and parses the response or the message at a path in it.
func call(ctx context.Context, client *rpc.Client, method string, request wire.Message, path ...wire.Number) (wire.Fields, error) {
	response, err := client.Call(ctx, method, request)
	if err != nil {
		return wire.Fields{}, err
	}
	return wire.Parse(response, path...)
}

// callUntilDone repeats a call that answers whether it has taken effect.
func callUntilDone(ctx context.Context, client *rpc.Client, method string, request wire.Message) error {
	const isDone = 1
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if response, err := call(ctx, client, method, request); err != nil || response.Bool(isDone) {
			return err
		}
		time.Sleep(pause)
	}
}

// parseEach converts each message of a repeated field.
func parseEach[T any](message wire.Fields, field wire.Number, convert func(wire.Fields) (T, error)) (all []T, _ error) {
	for _, encoded := range message.Repeated(field) {
		fields, parseErr := wire.Parse(encoded)
		value, err := convert(fields)
		if err = cmp.Or(parseErr, err); err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}

func isException(err error, name string) bool {
	remote, ok := errors.AsType[*rpc.RemoteError](err)
	return ok && remote.Exception() == name
}

// A Resource is the size of a container or of a node.
type Resource struct{ MB, Cores int }

const (
	resourceMB    = 1
	resourceCores = 2
)

func (r Resource) encode() wire.Message {
	return wire.Message{}.Uint(resourceMB, uint64(r.MB)).Uint(resourceCores, uint64(r.Cores))
}

func parseResource(message wire.Fields, field wire.Number) (Resource, error) {
	f, err := wire.Parse(message.Bytes(field))
	return Resource{int(f.Uint(resourceMB)), int(f.Uint(resourceCores))}, err
}

func (r Resource) String() string { return fmt.Sprintf("%d MB and %d cores", r.MB, r.Cores) }

// A NodeID is where a NodeManager listens.
type NodeID struct {
	Host string
	Port int
}

func parseNodeID(message wire.Fields, field wire.Number) (NodeID, error) {
	const host, port = 1, 2
	f, err := wire.Parse(message.Bytes(field))
	return NodeID{f.Text(host), int(f.Uint(port))}, err
}

func (n NodeID) String() string { return net.JoinHostPort(n.Host, strconv.Itoa(n.Port)) }

// A File is a file on HDFS that a NodeManager fetches into a container's folder,
// and keeps for the user's later containers.
type File struct {
	Authority, Path string
	Size            int64
	ModTime         time.Time // must match to the millisecond
}

// Fields of LocalResourceProto and URLProto.
const (
	fileURL        = 1
	fileSize       = 2
	fileTime       = 3
	fileType       = 4
	fileVisibility = 5

	urlScheme = 1
	urlHost   = 2
	urlPort   = 3
	urlPath   = 4

	typeFile          = 2
	visibilityPrivate = 2
)

func (f File) encode() wire.Message {
	url := wire.Message{}.Text(urlScheme, "hdfs").Text(urlPath, f.Path)
	if host, port, err := net.SplitHostPort(f.Authority); err == nil {
		number, _ := strconv.ParseUint(port, 10, 16) // it has been connected to
		url = url.Text(urlHost, host).Uint(urlPort, number)
	} else {
		url = url.Text(urlHost, f.Authority)
	}
	return wire.Message{}.Bytes(fileURL, url).Uint(fileSize, uint64(f.Size)).Uint(fileTime, uint64(f.ModTime.UnixMilli())).
		Uint(fileType, typeFile).Uint(fileVisibility, visibilityPrivate)
}

// A Launch says what runs in a container.
type Launch struct {
	Files       map[string]File
	Credentials rpc.Credentials

	// Command passes through bash and into logs, so it must hold neither a
	// user's text nor a secret.
	Command string
}

// Fields of ContainerLaunchContextProto, and of its map entries.
const (
	launchFiles       = 1
	launchCredentials = 2
	launchCommand     = 5

	entryKey   = 1
	entryValue = 2
)

func (l Launch) encode() (m wire.Message) {
	for _, name := range slices.Sorted(maps.Keys(l.Files)) {
		m = m.Bytes(launchFiles, wire.Message{}.Text(entryKey, name).Bytes(entryValue, l.Files[name].encode()))
	}
	return m.Bytes(launchCredentials, l.Credentials.Encode()).Text(launchCommand, l.Command)
}
