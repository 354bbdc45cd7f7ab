package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// remoteWorkloads read from the stores that -hdfs and -s3 name, and write locally.
var remoteWorkloads = []workload{
	{
		name: "hdfs-wordcount", input: textInput, store: func(b *bench) string { return b.hdfs },
		programs: []program{
			command("wordcount"), python(spark, "wordcount"),
			shell(`hadoop fs -cat "$IN/*" | ` + countWords),
		},
	},
	fromS3("s3-sum", "csv-sum-100", csvInput, 0),
	fromS3("s3-sum-30ms", "csv-sum-100", csvInput, 30*time.Millisecond),
	fromS3("s3-gzip-30ms", "json-gzip", gzipInput, 30*time.Millisecond),
}

// fromS3 leaves DuckDB out: its S3 extension is a download of its own, and not in its package.
func fromS3(name, job string, input input, latency time.Duration) workload {
	return workload{
		name: name, input: input, store: func(b *bench) string { return b.s3 }, latency: latency,
		programs: []program{jobFile(job), python(polars, strings.ReplaceAll(job, "-", "_"))},
	}
}

// upload copies an input into a folder of a store, and returns its URL there and
// how to remove it.
func (b *bench) upload(ctx context.Context, input, store string) (remote string, remove func() error, err error) {
	argv, err := withArguments(func(*bench, job) []string { return []string{"fs"} }).prepare(ctx, b, job{})
	if err != nil {
		return "", nil, err
	}
	fs := func(ctx context.Context, args ...string) error {
		return runQuietly(exec.CommandContext(ctx, argv[0], slices.Concat(argv[1:], args)...))
	}
	folder := fmt.Sprint(store, "/rddbatch-bench-", os.Getpid())
	remove = func() error { return fs(context.WithoutCancel(ctx), "-rm", "-r", "-skipTrash", folder) }
	if err := fs(ctx, "-mkdir", "-p", folder); err != nil {
		return "", nil, err
	}
	if err := fs(ctx, "-put", input, folder); err != nil {
		return "", nil, errors.Join(err, remove())
	}
	return folder + "/" + filepath.Base(input), remove, nil
}

// slowEndpoint stands before the S3 server of the environment until ctx ends, and
// holds each request back. It returns the variable that leads clients to it.
func slowEndpoint(ctx context.Context, latency time.Duration) (string, error) {
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	if err != nil || server.Scheme != "http" || server.Port() == "" {
		return "", errors.New("to add latency, AWS_ENDPOINT_URL must be http://HOST:PORT")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server.Host, latency)
		}
	}()
	return "AWS_ENDPOINT_URL=http://" + listener.Addr().String(), nil
}

// relay takes each piece that the client sends for a request, as those that read are.
// A failure closes the connection, and so is the client's to report.
func relay(client net.Conn, address string, latency time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(lateWriter{server, latency}, client)
	}()
	_, _ = io.Copy(client, server)
}

type lateWriter struct {
	to      io.Writer
	latency time.Duration
}

func (w lateWriter) Write(data []byte) (int, error) {
	time.Sleep(w.latency)
	return w.to.Write(data)
}
