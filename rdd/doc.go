// Package rdd is Spark's RDD model for Go: typed, lazy datasets over local
// files, HDFS and S3.
//
//	s, err := rdd.NewSession(rdd.Config{})
//	...
//	defer s.Close()
//	lines := rdd.TextFile(s, "hdfs:///logs/2026-03-01")
//	words := rdd.FlatMap(lines, strings.FieldsSeq)
//	ones := rdd.MapToPair(words, func(w string) (string, int) { return w, 1 })
//	counts := rdd.ReduceByKey(ones, func(a, b int) int { return a + b })
//	err = rdd.SaveText(ctx, counts, "s3://lake/counts", sink.Replace)
//
// A [Dataset] holds no data, only the way to compute it. Operators return new
// datasets and never fail; actions take a context, do the work, and return any
// error, including a mistake in the graph or a panic in one of your functions.
//
// Narrow operators such as [Map] fuse into one pipeline. Wide ones such as
// [ReduceByKey] go through a shuffle, which spills to stay within the session's
// memory, and which later actions reuse.
//
// # Your functions
//
// They run on many goroutines at once, and may run more than once for a record:
// when a task is retried, when an evicted cache is rebuilt, or when keys are
// sampled for a sort. A value handed to one is yours to keep or change.
//
// # Keys and values
//
// What crosses a shuffle or enters a cache is encoded, unexported fields too.
// Functions, channels and interfaces cannot be, and are refused before any data
// moves. Keys are equal and ordered by content: numbers by value, strings by
// bytes, structs field by field, slices element by element. A key comes back in
// its normal form: -0 as 0, any NaN as one NaN, and a time in UTC.
//
// # Order
//
// The same input gives the same records in the same order, whatever the cores,
// the memory and the split size. The values of a key are folded and grouped in
// input order. The exceptions are the rounding of floats, and operators that see
// where partitions end: [MapPartitions], [Sample], [Coalesce] and [Pipe].
//
// # Workers
//
// Tasks run in this process, unless [Config] asks for child processes or [YARN].
// A program that does calls [Init] first, and makes its datasets inside [Define].
//
// # Other inputs and outputs
//
// The packages records, database and kafka below this one have CSV, JSON lines,
// Parquet and Avro, SQL tables, and topics. For a kind of your own there are
// [FromSource], [ReadFiles] and [AsFiles].
package rdd
