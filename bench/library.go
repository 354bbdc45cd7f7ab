package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"
)

// libraryWorkloads time Go programs on package rdd: the examples beside their
// twins on Spark's RDD API, and two tabular jobs beside the data frames.
var libraryWorkloads = []workload{
	againstSpark("wordcount", textInput),
	againstSpark("logistic", generated("points", map[string]recordMaker{"points.txt": point})),
	againstSpark("pagerank", generated("links", map[string]recordMaker{"links.tsv": link})),
	againstSpark("sessions", generated("hits", map[string]recordMaker{"hits.log": hit})),
	againstSpark("customsource", generated("readings", map[string]recordMaker{"readings.bin": reading})),
	againstDataFrames("reduce"),
	againstDataFrames("join"),
}

func againstSpark(name string, input input) workload {
	return workload{name: "rdd-" + name, input: input, programs: []program{example(name), sparkTwin(name)}}
}

func againstDataFrames(name string) workload {
	return workload{
		name:  "rdd-" + name,
		input: generated("sales", map[string]recordMaker{"sales.tsv": sale, "customers.tsv": customer}),
		programs: []program{
			goProgram("bench/library", "bench/library", []string{name}),
			python(duckdb, "rdd_"+name), python(polars, "rdd_"+name),
		},
	}
}

// sparkTwin runs one program of peers/sparkrdd. It is in Java, as Python would
// slow Spark's RDDs down.
func sparkTwin(name string) program {
	return program{name: spark, prepare: func(ctx context.Context, b *bench, _ job) ([]string, error) {
		prefix, err := b.installSpark(ctx)
		if err != nil {
			return nil, err
		}
		jars, _ := filepath.Glob(prefix + "/lib/python*/site-packages/pyspark/jars")
		if len(jars) == 0 {
			return nil, errors.New("Spark's jars are not in " + prefix)
		}
		classes := filepath.Join(b.work, "bin", "sparkrdd")
		classpath := jars[0] + "/*:" + classes
		// Spark's own manifests name jars that it does not ship, hence -path.
		err = runIn(ctx, b.scripts+"/sparkrdd", "javac", "-Xlint:all,-path", "-Werror", "-proc:none",
			"-classpath", classpath, "-d", classes, "Examples.java", "Readings.java")
		argv := []string{"java", fmt.Sprint("-Xmx", cmp.Or(b.memory, 4<<30)), "-XX:+UseParallelGC", "-classpath", classpath}
		for _, pkg := range []string{"java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch"} {
			argv = append(argv, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
		}
		return append(argv, "Examples", name), err
	}}
}

// point is a label and ten features, which lean the label's way.
func point(dst []byte, random *dice, _, _ int64) []byte {
	class := random.IntN(2)
	dst = fmt.Append(dst, class)
	for i := range 10 {
		dst = fmt.Append(append(dst, ' '), random.NormFloat64()+(float64(class)-0.5)/float64(i+1))
	}
	return append(dst, '\n')
}

// link is an edge among pages that have about 16 each, and differ in popularity.
func link(dst []byte, random *dice, _, size int64) []byte {
	pages := size/240 + 1
	return fmt.Appendf(dst, "%d\t%d\n", random.Int64N(pages), int64(float64(pages)*math.Pow(random.Float64(), 2)))
}

// hit is a line of a day's log, in which a user has about 50.
func hit(dst []byte, random *dice, _, size int64) []byte {
	at := time.Date(2026, 3, 1, 0, 0, random.IntN(86400), 0, time.UTC)
	return fmt.Appendf(at.AppendFormat(dst, time.RFC3339), " user%d /products/%d\n", random.Int64N(size/2500+1), random.IntN(100_000))
}

// reading is a value from one of 100,000 sensors.
func reading(dst []byte, random *dice, _, _ int64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, random.Uint32N(100_000)), random.Uint32())
}

// customers is about a tenth of the number of sales.
func customers(size int64) int64 { return size/270 + 1 }

// sale is a customer, one of 1,000 stores, one of 1,000 products, and cents.
func sale(dst []byte, random *dice, _, size int64) []byte {
	return fmt.Appendf(dst, "%d\tstore-%d\t%d\t%d\n", random.key(customers(size)), random.IntN(1000), random.IntN(1000), random.IntN(100_000))
}

func customer(dst []byte, random *dice, i, size int64) []byte {
	if i >= customers(size) {
		return dst
	}
	return fmt.Appendf(dst, "%d\tname-%x\n", i, random.Uint32())
}
