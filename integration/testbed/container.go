package testbed

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const (
	hadoopImage = "apache/hadoop:" + hadoopVersion
	minioImage  = "quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z"
)

// docker returns the engine to use, or nil. Containers share the host's network
// and folders, so they are configured just as processes are; that needs Linux.
var docker = sync.OnceValue(func() *testcontainers.DockerClient {
	_, noSocket := os.Stat("/var/run/docker.sock")
	if serverMode() != "" || runtime.GOOS != "linux" || noSocket != nil && os.Getenv("DOCKER_HOST") == "" {
		return nil
	}
	defer func() { _ = recover() }() // testcontainers panics when it finds no engine
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return nil
	}
	if _, err := engine.Info(ctx, client.InfoOptions{}); err != nil {
		return nil
	}
	return engine
})

type logWriter struct{ *os.File }

func (w logWriter) Accept(line testcontainers.Log) { _, _ = w.Write(line.Content) }

// startContainer runs the server's command in its image. The reaper of
// testcontainers removes the container when this process ends.
func (s *Server) startContainer(log *os.File) (*instance, error) {
	env := map[string]string{}
	for _, setting := range s.env {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	ctx := context.Background()
	started, err := testcontainers.Run(ctx, s.image,
		testcontainers.WithEntrypoint(s.command[0]),
		testcontainers.WithCmd(s.command[1:]...),
		testcontainers.WithEnv(env),
		testcontainers.WithLogConsumers(logWriter{log}),
		testcontainers.WithConfigModifier(func(config *container.Config) {
			config.User = fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
		}),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.NetworkMode = "host"
			host.Binds = []string{s.dir + ":" + s.dir, "/etc/passwd:/etc/passwd:ro"}
		}))
	if err != nil {
		return nil, err
	}
	id := started.GetContainerID()
	return &instance{
		signal: func(signal syscall.Signal) error {
			_, err := docker().ContainerKill(ctx, id, client.ContainerKillOptions{Signal: strconv.Itoa(int(signal))})
			return err
		},
		wait: func() {
			for state, err := started.State(ctx); err == nil && state.Running; state, err = started.State(ctx) {
				time.Sleep(pollInterval)
			}
			_ = started.Terminate(ctx) // flushes the log
		},
	}, nil
}
