package rpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// maxFrameSize is Hadoop's default for ipc.maximum.response.length.
const maxFrameSize = 128 << 20

// Fields of RpcRequestHeaderProto, RequestHeaderProto and RpcResponseHeaderProto.
const (
	requestKind       = 1
	requestOperation  = 2
	requestCallID     = 3
	requestClientID   = 4
	requestRetryCount = 5

	methodName     = 1
	methodProtocol = 2
	methodVersion  = 3

	replyCallID = 1
	replyStatus = 2
	replyClass  = 4
	replyText   = 5
)

const (
	kindProtobuf = 2

	statusSuccess = 0
	statusError   = 1

	contextCallID = -3
	saslCallID    = -33
)

var errMalformed = errors.New("the reply is not Hadoop RPC, so the port may be that of its web page")

// A RemoteError is an exception that the server threw.
type RemoteError struct {
	Class   string // such as java.io.FileNotFoundException
	Message string // often with a stack trace

	// Repeated is set if an earlier attempt at the call may have taken effect.
	Repeated bool
}

// Error returns the message without its stack trace.
func (e *RemoteError) Error() string {
	message, _, _ := strings.Cut(e.Message, "\n\tat ")
	if message = strings.Join(strings.Fields(message), " "); message == "" {
		return e.Class
	}
	return message
}

// Exception returns the name of the class without its package.
func (e *RemoteError) Exception() string {
	return e.Class[strings.LastIndexByte(e.Class, '.')+1:]
}

// encodeFrame puts each message behind its length, and all behind theirs.
func encodeFrame(messages ...[]byte) []byte {
	frame := make([]byte, 4)
	for _, message := range messages {
		frame = protowire.AppendBytes(frame, message)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

// readFrame returns the one to three messages of a frame.
func readFrame(r io.Reader) ([][]byte, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > maxFrameSize {
		return nil, errMalformed
	}
	// The buffer grows as bytes arrive, so a false size costs no memory.
	var frame bytes.Buffer
	if _, err := io.CopyN(&frame, r, int64(size)); err != nil {
		return nil, err
	}
	var messages [][]byte
	for rest := frame.Bytes(); len(rest) > 0; {
		message, n := protowire.ConsumeBytes(rest)
		if n < 0 || len(messages) == 3 {
			return nil, errMalformed
		}
		messages, rest = append(messages, slices.Clip(message)), rest[n:]
	}
	return messages, nil
}

func requestHeader(clientID []byte, callID int32, retryCount int) wire.Message {
	return wire.Message{}.Uint(requestKind, kindProtobuf).Uint(requestOperation, 0).
		Sint(requestCallID, int64(callID)).Bytes(requestClientID, clientID).Sint(requestRetryCount, int64(retryCount))
}

// readReply returns the response to a call, or the server's exception.
func readReply(r io.Reader, callID int32) ([]byte, error) {
	messages, err := readFrame(r)
	if err != nil {
		return nil, err
	}
	header, err := wire.Parse(messages[0])
	switch {
	case err != nil:
		return nil, errMalformed
	case header.Uint(replyStatus) != statusSuccess:
		// An error that ends the connection need not carry the call's id.
		return nil, &RemoteError{Class: header.Text(replyClass), Message: header.Text(replyText)}
	case int32(header.Uint(replyCallID)) != callID:
		return nil, fmt.Errorf("call %d got the reply to call %d", callID, int32(header.Uint(replyCallID)))
	case len(messages) != 2:
		return nil, errMalformed
	}
	return messages[1], nil
}
