// Package records reads and writes CSV, JSON lines, Parquet and Avro as datasets
// of Go structs. It stands apart from package rdd so that only the programs that
// use these formats carry them.
//
//	type Order struct {
//		UserID int64                     // the column user_id, userId or USERID
//		Total  float64 `rdd:"total_eur"` // this name, in any letter case
//		PaidAt *time.Time                // nil for a null
//	}
//
//	orders := records.CSVFile[Order](s, records.CSVOptions{}, "s3://lake/orders")
//	err := rdd.Save(ctx, records.AsParquet(orders).To("hdfs:///orders", sink.Replace))
//
// Only the columns that have a field are read, and `rdd:"-"` leaves a field out.
// Slices, maps and structs are nested columns. A null in a field that cannot be
// nil is its zero value. A row that does not fit fails the action, with its file
// and line. Paths are as for [rdd.TextFile].
//
// With workers, call these functions inside [rdd.Define].
package records

import (
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/registry"
	"github.com/rddbatch/rddbatch/rdd"
)

// CSVOptions say what a CSV file cannot. The zero value suits most files. Only
// Delimiter, Escape, NoHeader and Zone apply to writing.
type CSVOptions struct {
	// Delimiter is one ASCII character. By default each file's own is found, among
	// comma, semicolon, tab and bar, and a comma is written.
	Delimiter string

	// Escape stands before a quote inside quotes. By default it is the quote.
	Escape string

	// NoHeader says that the first row is data, in the order of the fields.
	NoHeader bool

	// NullValues are read as null, as a bare empty field always is.
	NullValues []string

	// Encoding is a name such as "windows-1252". The default is UTF-8.
	Encoding string

	// Decimal is '.' or ',', for files with numbers such as 1,234.
	Decimal byte

	// TimeFormat is as for strptime, for files with times such as 03/04/2026.
	TimeFormat string

	// Zone is that of times with no offset. Nil means UTC.
	Zone *time.Location
}

func (o CSVOptions) format(fields column.Schema) registry.Options {
	options := csv.Options{
		Delimiter: o.Delimiter, Escape: o.Escape, NoHeader: o.NoHeader, NullValues: o.NullValues, Encoding: o.Encoding,
		Spelling: spelling.Options{Zone: o.Zone, Decimal: o.Decimal, TimestampFormat: o.TimeFormat},
	}
	for _, field := range fields {
		options.Names = append(options.Names, field.Name)
	}
	return registry.Options{Options: options}
}

// CSVFile returns the rows of CSV or TSV files, which must have a column for each
// field. A file that is cut into several partitions is first read once, to find
// which of its line breaks are inside quotes.
func CSVFile[T any](s *rdd.Session, options CSVOptions, paths ...string) *rdd.Dataset[T] {
	return read[T](s, "CSVFile", "csv", options, paths)
}

// JSONLinesFile returns the rows of files with a JSON object on each line. A key
// matches its field in any letter case, but underscores count. A missing key is null.
func JSONLinesFile[T any](s *rdd.Session, paths ...string) *rdd.Dataset[T] {
	return read[T](s, "JSONLinesFile", "jsonl", CSVOptions{}, paths)
}

// ParquetFile returns the rows of Parquet files. A missing column is null.
func ParquetFile[T any](s *rdd.Session, paths ...string) *rdd.Dataset[T] {
	return read[T](s, "ParquetFile", "parquet", CSVOptions{}, paths)
}

// AvroFile returns the rows of Avro files. A missing column is null.
func AvroFile[T any](s *rdd.Session, paths ...string) *rdd.Dataset[T] {
	return read[T](s, "AvroFile", "avro", CSVOptions{}, paths)
}

// AsCSV returns d as CSV files, with nested values as JSON text.
func AsCSV[T any](d *rdd.Dataset[T], options CSVOptions) rdd.Files {
	return write(d, "csv", options)
}

// AsJSONLines returns d as files with a JSON object on each line.
func AsJSONLines[T any](d *rdd.Dataset[T]) rdd.Files { return write(d, "jsonl", CSVOptions{}) }

// AsParquet returns d as Parquet files. An output's compression applies inside them.
func AsParquet[T any](d *rdd.Dataset[T]) rdd.Files { return write(d, "parquet", CSVOptions{}) }

// AsAvro returns d as Avro files. An output's compression applies inside them.
func AsAvro[T any](d *rdd.Dataset[T]) rdd.Files { return write(d, "avro", CSVOptions{}) }
