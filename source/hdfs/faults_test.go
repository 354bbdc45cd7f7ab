package hdfs

// These tests inject the faults that a real cluster shows only by chance. The
// rest are in the integration package.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rddbatch/rddbatch/internal/hadoop/rpc"
	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
	"github.com/rddbatch/rddbatch/source"
)

func fakeServer(t *testing.T, serve func(net.Conn)) *net.TCPAddr {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

// A script answers each method, given how often it has been called before.
type script map[string]func(earlier int32) ([]byte, error)

var errLoseReply = errors.New("hang up")

func scriptedStore(t *testing.T, methods script) *Store {
	methods["getServerDefaults"] = always(wire.Message{}.Uint(1, 1<<20).Uint(2, 512).Uint(3, 1<<16).Uint(4, 1).Uint(5, 4096))
	methods["renewLease"] = always(nil)
	counts := map[string]*atomic.Int32{}
	for method := range methods {
		counts[method] = new(atomic.Int32)
	}
	address := fakeServer(t, func(conn net.Conn) {
		rpc.Relay(conn, func(method string, _ wire.Message) ([]byte, error) {
			response, err := methods[method](counts[method].Add(1) - 1)
			if errors.Is(err, errLoseReply) {
				conn.Close()
			}
			return response, err
		})
	})
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	store, err := New(t.Context(), address.String(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { store.Close() })
	return store
}

func result(message []byte) []byte { return wire.Message{}.Bytes(responseResult, message) }

func always(message []byte) func(int32) ([]byte, error) {
	return func(int32) ([]byte, error) { return result(message), nil }
}

const (
	fakeSize = 1024
	typeFile = 2
)

var fakeFile = source.File{Path: "/f", Size: fakeSize, Version: "1-0-1024"}

func fakeStatus(kind, id uint64) wire.Message {
	return wire.Message{}.Uint(1, kind).Text(2, "").Uint(3, fakeSize).Bytes(4, permission(0)).
		Text(5, "").Text(6, "").Uint(7, 0).Uint(8, 0).Uint(statusFileID, id)
}

func fakeLocations(port int) wire.Message {
	id := wire.Message{}.Text(idAddress, "127.0.0.1").Text(idHostname, "").Text(3, "").Uint(idPort, uint64(port)).Uint(5, 0).Uint(6, 0)
	block := wire.Message{}.Bytes(blockID, wire.Message{}.Text(1, "pool").Uint(2, 1).Uint(3, 1).Uint(4, fakeSize)).Uint(2, 0).
		Bytes(blockNodes, wire.Message{}.Bytes(nodeID, id)).Bool(4, false).Bytes(5, wire.Message{}.Text(1, "").Text(2, "").Text(3, "").Text(4, ""))
	return wire.Message{}.Uint(1, fakeSize).Bytes(locatedBlocks, block).Bool(locatedUnderConstruction, false).Bool(5, true)
}

// blockStream is a DataNode's answer to a read of data, with one checksum.
func blockStream(data []byte) []byte {
	const crc32Type = 1
	checksumInfo := wire.Message{}.Bytes(1, wire.Message{}.Uint(1, crc32Type).Uint(2, fakeSize)).Uint(2, 0)
	stream := protowire.AppendBytes(nil, wire.Message{}.Uint(1, 0).Bytes(4, checksumInfo))
	header := protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), 0)
	header = protowire.AppendFixed64(protowire.AppendTag(header, 2, protowire.Fixed64Type), 0)
	header = protowire.AppendFixed32(protowire.AppendTag(wire.Message(header).Bool(3, true), 4, protowire.Fixed32Type), fakeSize)
	stream = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(stream, fakeSize+8), uint16(len(header)))
	return append(binary.BigEndian.AppendUint32(append(stream, header...), crc32.ChecksumIEEE(data)), data...)
}

func TestCorruptBytesNeverArrive(t *testing.T) {
	data := bytes.Repeat([]byte("good"), fakeSize/4)
	good := blockStream(data)
	corrupt := bytes.Replace(good, []byte("good"), []byte("evil"), 1)
	streams := [][]byte{corrupt[:len(corrupt)-100], corrupt, good}
	var served atomic.Int32
	datanode := fakeServer(t, func(conn net.Conn) {
		defer conn.Close()
		_, _ = conn.Write(streams[min(2, served.Add(1)-1)])
		_ = conn.(*net.TCPConn).CloseWrite()
		_, _ = io.Copy(io.Discard, conn)
	})
	store := scriptedStore(t, script{"getFileInfo": always(fakeStatus(typeFile, 1)), "getBlockLocations": always(fakeLocations(datanode.Port))})
	r, err := store.Open(t.Context(), fakeFile, 0, fakeSize)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, data) {
		t.Errorf("got %.12q... of %d bytes, %v", got, len(got), err)
	}
}

func TestFileReplacedWhileOpening(t *testing.T) {
	store := scriptedStore(t, script{
		"getFileInfo":       func(earlier int32) ([]byte, error) { return result(fakeStatus(typeFile, uint64(1+earlier))), nil },
		"getBlockLocations": always(fakeLocations(0)),
	})
	if _, err := store.Open(t.Context(), fakeFile, 0, 1); !errors.Is(err, source.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func TestCloseWaitsForTheFileToComplete(t *testing.T) {
	var completed atomic.Bool
	store := scriptedStore(t, script{
		"getFileInfo": always(fakeStatus(typeFolder, 1)),
		"create": func(earlier int32) ([]byte, error) {
			if earlier == 0 {
				return nil, &rpc.RemoteError{Class: "SafeModeException", Message: "Safe mode will be turned off automatically."}
			}
			return result(fakeStatus(typeFile, 2)), nil
		},
		"complete": func(earlier int32) ([]byte, error) {
			completed.Store(earlier == 3)
			return wire.Message{}.Bool(responseResult, completed.Load()), nil
		},
	})
	w, err := store.Create(t.Context(), "/f")
	if err == nil {
		err = w.Close()
	}
	if err != nil || !completed.Load() {
		t.Errorf("got %v, with the file complete: %t", err, completed.Load())
	}
}

func TestRenameLooksAfterALostReply(t *testing.T) {
	for targetID, moved := range map[uint64]bool{1: true, 2: false} {
		store := scriptedStore(t, script{
			"getFileInfo": func(earlier int32) ([]byte, error) {
				if earlier == 0 {
					return result(fakeStatus(typeFile, 1)), nil
				}
				return result(fakeStatus(typeFile, targetID)), nil
			},
			"rename2": func(earlier int32) ([]byte, error) {
				if earlier == 0 {
					return nil, errLoseReply
				}
				return nil, &rpc.RemoteError{Class: "java.io.FileNotFoundException"}
			},
		})
		if err := store.Rename(t.Context(), "/from", "/to"); (err == nil) != moved {
			t.Errorf("with file %d at the target: got %v", targetID, err)
		}
	}
}
