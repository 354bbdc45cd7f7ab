package inputsplit

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/source"
)

const mb = 1 << 20

// newFile has a block for each list of hosts, such as "a1 b2". A host's first
// letter is its rack.
func newFile(name string, size, blockSize int64, hosts ...string) File {
	file := File{URL: name, File: source.File{Path: name, Size: size, BlockSize: blockSize}}
	for i, list := range hosts {
		block := source.Block{Offset: int64(i) * blockSize, Length: min(blockSize, size-int64(i)*blockSize)}
		for host := range strings.FieldsSeq(list) {
			block.Replicas = append(block.Replicas, source.Replica{Host: host, Rack: host[:1]})
		}
		file.Blocks = append(file.Blocks, block)
	}
	return file
}

func describe(splits []Split, unit int64) string {
	var lines []string
	for _, s := range splits {
		var words []string
		for _, p := range s.Pieces {
			words = append(words, fmt.Sprintf("%s:%d+%d", p.URL, p.Offset/unit, p.Length/unit))
		}
		lines = append(lines, strings.Join(slices.Concat(words, s.Hosts, s.Racks), " "))
	}
	return strings.Join(lines, "; ")
}

func TestPlan(t *testing.T) {
	small := []File{newFile("p", mb, mb, "a1"), newFile("q", mb, mb, "b1"), newFile("r", mb, mb, "a1"), newFile("s", mb, mb, "b1")}
	for _, c := range []struct {
		name  string
		files []File
		opts  PlanOptions
		want  string
	}{
		{"nothing", nil, PlanOptions{}, ""},
		{"tiny input", []File{newFile("p", 9, 0), newFile("q", 0, 0), newFile("r.gz", 9, 0)}, PlanOptions{Parallelism: 64}, "p:0+0 q:0+0 r.gz:0+0"},
		{"four to a core", []File{newFile("f", 400*mb, 0)}, PlanOptions{Parallelism: 1}, "f:0+100; f:100+100; f:200+100; f:300+100"},
		{"one to a distant core", []File{newFile("f", 200*mb, 0)}, PlanOptions{Parallelism: 2, Distant: true}, "f:0+100; f:100+100"},
		{"many distant cores", []File{newFile("f", 60*mb, 0)}, PlanOptions{Parallelism: 3200, Distant: true}, "f:0+30; f:30+30"},
		{"one object to a core", []File{newFile("s3://f", 40*mb, 0)}, PlanOptions{Parallelism: 2}, "s3://f:0+20; s3://f:20+20"},
		{"whole rounds of objects", []File{newFile("s3://f", 80*mb, 0)}, PlanOptions{Parallelism: 2}, "s3://f:0+20; s3://f:20+20; s3://f:40+20; s3://f:60+20"},
		{"gzip", []File{newFile("f.gz", 400*mb, 0)}, PlanOptions{}, "f.gz:0+400"},
		{"bzip2", []File{newFile("f.bz2", 4*mb, 0)}, PlanOptions{Size: 2 * mb}, "f.bz2:0+2; f.bz2:2+2"},
		{"whole files", []File{newFile("f", 400*mb, 0)}, PlanOptions{WholeFiles: true}, "f:0+400"},
		{"cut blocks", []File{newFile("f", 70*mb, 64*mb, "a1 a2 b1 b2", "c1")}, PlanOptions{Size: 50 * mb}, "f:0+32 a1 a2 b1 b2 a b; f:32+32 a1 a2 b1 b2 a b; f:64+6 c1 c"},
		{"large blocks", []File{newFile("f", 128*mb, 64*mb, "a1", "b1")}, PlanOptions{Size: 128 * mb}, "f:0+64 a1 a; f:64+64 b1 b"},
		{"tiny blocks", []File{newFile("f", 4*mb, mb, "a1 b1", "b1 b2", "b1 b2", "c1")}, PlanOptions{Size: 3 * mb}, "f:0+3 b1 b2 b; f:3+1 c1 c"},
		{"in order", small, PlanOptions{Size: 2 * mb}, "p:0+1 q:0+1 a1 b1 a b; r:0+1 s:0+1 a1 b1 a b"},
		{"by host", small, PlanOptions{Size: 2 * mb, AnyOrder: true}, "p:0+1 r:0+1 a1 a; q:0+1 s:0+1 b1 b"},
	} {
		if got := describe(Plan(c.files, c.opts), mb); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestPlanAsHadoop(t *testing.T) {
	files := []File{newFile("e", 0, 0), newFile("f", 210, 0), newFile("g.gz", 150, 0), newFile("h", 45, 40)}
	for opts, want := range map[HadoopOptions]string{
		{Maps: 4}:                   "g.gz:0+150; f:101+109; f:0+101; h:0+40; h:40+5; e:0+0",
		{Maps: 4, MinSize: 200}:     "f:0+210; g.gz:0+150; h:0+45; e:0+0",
		{Maps: 1, BlockSize: 150}:   "f:0+150; g.gz:0+150; f:150+60; h:0+40; h:40+5; e:0+0",
		{Maps: 9, WholeFiles: true}: "f:0+210; g.gz:0+150; h:0+45; e:0+0",
	} {
		if got := describe(PlanAsHadoop(files, opts), 1); got != want {
			t.Errorf("%+v:\n got %s\nwant %s", opts, got, want)
		}
	}
}

func TestPlansCoverEachByteOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var files []File
		for i := range random.IntN(12) {
			size := random.Int64N(1 << random.IntN(30))
			blockSize := size/(1+random.Int64N(9)) + 1
			hosts := make([]string, ceilDiv(size, blockSize)*random.Int64N(2))
			for i := range hosts {
				hosts[i] = fmt.Sprintf("a%d b%d", random.IntN(3), random.IntN(3))
			}
			files = append(files, newFile(fmt.Sprintf("%02d%s", i, []string{"", ".gz", ".bz2"}[random.IntN(3)]), size, blockSize, hosts...))
		}
		opts := PlanOptions{Size: random.Int64N(2) * (mb + random.Int64N(200*mb)), Parallelism: random.IntN(40), AnyOrder: random.IntN(2) == 0}
		var pieces []Piece
		for _, s := range Plan(files, opts) {
			if opts.Size > 0 && s.Size() > opts.Size && (len(s.Pieces) > 1 || splittable(s.Pieces[0].File)) {
				t.Fatalf("%+v gave a split of %d bytes", opts, s.Size())
			}
			pieces = append(pieces, s.Pieces...)
		}
		if opts.AnyOrder {
			slices.SortFunc(pieces, func(a, b Piece) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Offset, b.Offset)) })
		}
		for _, file := range files {
			for offset, first := int64(0), true; first || offset != file.Size; first = false {
				if len(pieces) == 0 || pieces[0].URL != file.URL || pieces[0].Offset != offset || !first && !splittable(file) {
					t.Fatalf("%+v lacks %s from %d", opts, file.URL, offset)
				}
				offset, pieces = offset+pieces[0].Length, pieces[1:]
			}
		}
		if len(pieces) > 0 {
			t.Fatalf("%+v has %d pieces too many", opts, len(pieces))
		}
	}
}

func TestAFileIsCutSoThatTheCoresFinishTogether(t *testing.T) {
	for _, size := range []int64{9 << 20, 1 << 30, 1<<30 + 1, 1300 << 20} {
		for _, cores := range []int{2, 3, 4} {
			file := File{URL: "/in", File: source.File{Path: "/in", Size: size}}
			if n := len(Plan([]File{file}, PlanOptions{Parallelism: cores})); n%cores != 0 {
				t.Errorf("%d bytes on %d cores: %d splits", size, cores, n)
			}
		}
	}
}
