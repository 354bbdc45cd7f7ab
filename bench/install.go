package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The peers' versions.
const (
	duckdbVersion = "2.0.1"
	polarsVersion = "2.2.0"
	sparkVersion  = "4.1"
	hadoopVersion = "3.4.2"

	tpchgenVersion = "4.0.0"
)

// cached returns a folder below the work folder, which fill makes unless an
// earlier run has finished doing so.
func (b *bench) cached(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(b.work, name)
	if _, err := os.Stat(dir + ".done"); err == nil {
		if _, err := os.Stat(dir); err == nil {
			return dir, nil
		}
	}
	log.Println("making", dir)
	if err := emptyFolder(dir); err != nil {
		return "", err
	}
	if err := fill(dir); err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return dir, os.WriteFile(dir+".done", nil, 0o666)
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o777)
}

func (b *bench) installDataFrames(ctx context.Context) (string, error) {
	return b.installFromPyPI(ctx, "duckdb=="+duckdbVersion, "polars=="+polarsVersion)
}

func (b *bench) installFromPyPI(ctx context.Context, packages ...string) (string, error) {
	return b.cached("peers/"+strings.ReplaceAll(strings.Join(packages, "-"), "==", "-"), func(dir string) error {
		if err := runIn(ctx, dir, "python3", "-m", "venv", dir); err != nil {
			return err
		}
		return runIn(ctx, dir, dir+"/bin/pip", append([]string{"install"}, packages...)...)
	})
}

func (b *bench) installSpark(ctx context.Context) (string, error) {
	dir, err := b.cached("peers/spark-"+sparkVersion, func(dir string) error {
		return runIn(ctx, dir, "micromamba", "create", "--yes", "--prefix", dir+"/env", "--channel", "conda-forge", "pyspark="+sparkVersion)
	})
	return dir + "/env", err
}

const hadoopPOM = `<project><modelVersion>4.0.0</modelVersion>
<groupId>bench</groupId><artifactId>bench</artifactId><version>0</version><dependencies>
<dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-common</artifactId><version>%[1]s</version></dependency>
<dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-mapreduce-client-jobclient</artifactId><version>%[1]s</version></dependency>
<dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-mapreduce-examples</artifactId><version>%[1]s</version></dependency>
<dependency><groupId>org.apache.hadoop</groupId><artifactId>hadoop-streaming</artifactId><version>%[1]s</version></dependency>
</dependencies></project>`

func (b *bench) installHadoop(ctx context.Context) (string, error) {
	return b.cached("peers/hadoop-"+hadoopVersion, func(dir string) error {
		if err := os.WriteFile(dir+"/pom.xml", fmt.Appendf(nil, hadoopPOM, hadoopVersion), 0o666); err != nil {
			return err
		}
		return runIn(ctx, dir, "mvn", "--quiet", "--batch-mode", "dependency:copy-dependencies")
	})
}

// runIn runs a set-up command in dir, or in the working directory if that is "".
func runIn(ctx context.Context, dir, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	return runQuietly(cmd)
}

// runQuietly shows a command's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, output[max(0, len(output)-2000):])
	}
	return nil
}
