package rpc

import (
	"errors"
	"io"
	"net"

	"github.com/rddbatch/rddbatch/internal/hadoop/wire"
)

// A Handler answers a call. It may append to request.
type Handler func(method string, request wire.Message) (response []byte, err error)

// Relay plays the server on conn, for a client that uses simple authentication,
// until either end hangs up. It passes each call to handle, and sends an error
// back as an exception.
func Relay(conn net.Conn, handle Handler) {
	defer conn.Close()
	_, err := io.ReadFull(conn, make([]byte, len(simplePreamble)))
	for err == nil {
		err = relayCall(conn, handle)
	}
}

func relayCall(conn net.Conn, handle Handler) error {
	messages, err := readFrame(conn)
	if err != nil || len(messages) < 3 { // the greeting is shorter, and gets no reply
		return err
	}
	header, headerErr := wire.Parse(messages[0])
	method, methodErr := wire.Parse(messages[1])
	if err := errors.Join(headerErr, methodErr); err != nil {
		return err
	}
	response, err := handle(method.Text(methodName), messages[2])
	_, err = conn.Write(encodeReply(int32(header.Sint(requestCallID)), response, err))
	return err
}

func encodeReply(callID int32, response []byte, err error) []byte {
	header := wire.Message{}.Uint(replyCallID, uint64(uint32(callID)))
	if err == nil {
		return encodeFrame(header.Uint(replyStatus, statusSuccess), response)
	}
	remote, ok := errors.AsType[*RemoteError](err)
	if !ok {
		remote = &RemoteError{Class: "java.io.IOException", Message: err.Error()}
	}
	return encodeFrame(header.Uint(replyStatus, statusError).Text(replyClass, remote.Class).Text(replyText, remote.Message))
}
