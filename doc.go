// Package rddbatch is batch processing over local files, HDFS and S3, as one
// static binary and as a library.
//
// Programs import [github.com/rddbatch/rddbatch/rdd], and
// [github.com/rddbatch/rddbatch/sink] for the options of an output.
package rddbatch
