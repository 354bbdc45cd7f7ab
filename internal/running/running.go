// Package running lets one process stop a job that another process of the same
// user is running on this host, as `yarn application -kill` does on a cluster.
//
// Each job listens on a socket that bears its id, in a folder that only the user
// can enter. Asked to, the job cancels itself. No signal is sent, so a process
// id that has been reused cannot lead to the wrong process.
package running

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"
)

// ErrUnknown says that no job with an id is running here.
var ErrUnknown = errors.New("no such job is running on this host for this user")

// ErrKilled is the cause with which [Kill] cancels a job.
var ErrKilled = errors.New("the job was killed by its user")

const killRequest = "kill\n"

// root is not $TMPDIR, which may differ between cron and a shell, and may be too
// long for the address of a socket.
var root = "/tmp"

// Register has [Kill] call cancel, until end is called. An id is what follows
// job_ or application_.
func Register(id string, cancel context.CancelCauseFunc) (end func(), err error) {
	socket, err := socketOf(id)
	if err != nil {
		return nil, err
	}
	sweep(filepath.Dir(socket))
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go serve(conn, cancel, ended)
		}
	}()
	return func() {
		listener.Close()
		close(ended)
	}, nil
}

// serve hangs up on a killer only once the job has ended.
func serve(conn net.Conn, cancel context.CancelCauseFunc, ended <-chan struct{}) {
	defer conn.Close()
	request := make([]byte, len(killRequest))
	if _, err := io.ReadFull(conn, request); err == nil && string(request) == killRequest {
		cancel(ErrKilled)
		<-ended
	}
}

// Kill cancels a job, and waits until it has ended.
func Kill(ctx context.Context, id string) error {
	socket, err := socketOf(id)
	if err != nil {
		return err
	}
	conn, err := net.Dial("unix", socket)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrUnknown
	} else if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, killRequest); err == nil {
		_, _ = io.Copy(io.Discard, conn) // however the connection ends, so has the job
	}
	return context.Cause(ctx)
}

func socketOf(id string) (string, error) {
	if !regexp.MustCompile(`^\d{1,20}_\d{1,10}$`).MatchString(id) {
		return "", ErrUnknown
	}
	dir := filepath.Join(root, fmt.Sprint("rddbatch-running-", os.Getuid()))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not a folder that is private to this user; remove it", dir)
	}
	return filepath.Join(dir, id), nil
}

// sweep removes the sockets of jobs that died. It spares new ones, which may be
// about to listen.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		socket := filepath.Join(dir, entry.Name())
		if conn, err := net.Dial("unix", socket); err == nil {
			conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			os.Remove(socket)
		}
	}
}
