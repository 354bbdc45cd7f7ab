package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/integration/testbed"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/source"
)

// Hadoop's zstd codec needs its native library, so it is not among these.
var suffixesHadoopReads = []string{".gz", ".bz2", ".deflate", ".snappy", ".lz4"}

func TestHadoopReadsOurFormats(t *testing.T) {
	cluster := testbed.HDFS(t)
	dir, args := t.TempDir(), []string{"fs", "-text"}
	var names, wants []string
	add := func(name string, write func(io.Writer) (want string, err error)) {
		var file bytes.Buffer
		want, err := write(&file)
		path := filepath.Join(dir, name)
		if err = errors.Join(err, os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		args, names, wants = append(args, "file://"+path), append(names, name), append(wants, want)
	}
	addSequence := func(name string, rows int, codec *compress.Codec, blocks bool) {
		add(name+".seq", func(w io.Writer) (string, error) { return writeSampleSequence(t, w, rows, codec, blocks) })
	}

	addSequence("plain", 20_000, nil, false)
	for _, suffix := range suffixesHadoopReads {
		codec := compress.BySuffix(suffix)
		for _, rows := range []int{0, 60_000} {
			add(fmt.Sprint("text-", rows, suffix), func(w io.Writer) (string, error) {
				lines, compressed := numberedSampleLines(rows), codec.NewWriter(w)
				_, err := io.WriteString(compressed, lines)
				return lines, errors.Join(err, compressed.Close())
			})
			addSequence(fmt.Sprint("blocks-", rows, suffix), rows, codec, true)
		}
		addSequence("records"+suffix, 100, codec, false)
	}

	rest := cluster.Hadoop(t, args...)
	for i, want := range wants {
		var found bool
		if rest, found = strings.CutPrefix(rest, want); !found {
			t.Fatalf("Hadoop reads %s as %.200q, want %.200q", names[i], rest, want)
		}
	}
	if rest != "" {
		t.Errorf("Hadoop also prints %.200q", rest)
	}
}

func numberedSampleLines(rows int) string {
	var lines strings.Builder
	for i := range rows {
		fmt.Fprintf(&lines, "%d\t%x\n", i, i*i*i)
	}
	return lines.String()
}

// writeSampleSequence returns the text form of the records that it writes.
func writeSampleSequence(t *testing.T, out io.Writer, rows int, codec *compress.Codec, blocks bool) (string, error) {
	w := sequence.NewWriter(t.Context(), out, sequence.Header{
		KeyClass: sequence.Text, ValueClass: sequence.DoubleWritable,
		Codec: codec, Blocks: blocks, Metadata: map[string]string{"by": "rddbatch"},
	})
	var want []byte
	for i := range rows {
		key, value := strings.Repeat("é", i%9+i%101/100*200), float64(i-50)*math.Pow(2, float64(i%30-20))
		if err := w.Append(sequence.AppendText(nil, key), sequence.AppendDouble(nil, value)); err != nil {
			return "", err
		}
		want = append(sequence.AppendJavaFloat(append(want, key+"\t"...), value, 64), '\n')
	}
	return string(want), w.Close()
}

// pathsIn resolves every path to one store.
type pathsIn struct{ store source.Store }

func (r pathsIn) Resolve(_ context.Context, path string) (source.Store, string, error) {
	return r.store, path, nil
}

func TestLinesAcrossHDFSBlocks(t *testing.T) {
	cluster := testbed.HDFS(t)
	store, dir := cluster.Store(t, map[string]string{"dfs.blocksize": "1048576"}), cluster.Dir(t)
	lines := numberedSampleLines(150_000)
	for _, name := range []string{"/a.txt", "/day=1/b.txt"} {
		w, err := store.Create(t.Context(), dir+name)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.WriteString(w, lines)
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
	}
	files, err := inputsplit.List(t.Context(), pathsIn{store}, []string{dir + "/{a,day}*"}, inputsplit.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int64{0, 300_000, 1 << 20} {
		var got []byte
		for _, split := range inputsplit.Plan(files, inputsplit.PlanOptions{Size: size}) {
			if len(split.Hosts) == 0 {
				t.Errorf("a split of size %d has no hosts", size)
			}
			for _, p := range split.Pieces {
				err = errors.Join(err, text.Read(t.Context(), store, p.File.File, p.Offset, p.Length, text.Options{}, func(b *text.Block) bool {
					got = append(got, b.Data...)
					return true
				}))
			}
		}
		if err != nil || string(got) != lines+lines {
			t.Errorf("splits of size %d gave %d bytes, want %d: %v", size, len(got), 2*len(lines), err)
		}
	}
}
