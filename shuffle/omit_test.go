package shuffle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddbatch/rddbatch/inputsplit"
	"github.com/rddbatch/rddbatch/internal/codec"
	"github.com/rddbatch/rddbatch/sortpartition"
	"github.com/rddbatch/rddbatch/source"
)

// A recordFile stands for a file in which each record takes recordBytes.
type recordFile []record

const recordBytes = 1 << 10

func (file recordFile) reread(stretch inputsplit.Piece, write func(keys, values *Batch) error) error {
	for some := range slices.Chunk(file[stretch.Offset/recordBytes:][:stretch.Length/recordBytes], 500) {
		var keys, values Batch
		for _, r := range some {
			keys.Append([]byte(r.key))
			values.Append([]byte(r.value))
		}
		if err := write(&keys, &values); err != nil {
			return err
		}
	}
	return nil
}

func (f fixture) writeStretches(spec *Spec, file recordFile, start, end int, random *rand.Rand) *Output {
	w := NewWriter(f.ctx, f.disk, spec)
	for start < end {
		n := min(1+random.IntN(200), end-start)
		stretch := inputsplit.Piece{Offset: int64(start) * recordBytes, Length: int64(n) * recordBytes}
		f.check(file.reread(stretch, func(keys, values *Batch) error { return w.WriteStretch(stretch, keys, values) }))
		start += n
	}
	output, err := w.Close()
	f.check(err)
	return output
}

func (f fixture) readRestoring(spec *Spec, file recordFile, outputs ...*Output) (all []record, err error) {
	for partition := 0; partition < spec.Partitions && err == nil; partition++ {
		r := NewReader(f.ctx, f.disk, spec, partition, outputs)
		for r.RestoreWith(file.reread); r.Next(); {
			all = append(all, record{string(r.Key()), string(r.Value())})
		}
		r.Close()
		err = r.Err()
	}
	return all, err
}

// sent returns an output as another process would get it.
func (f fixture) sent(output *Output) *Output {
	defer output.Free()
	var file bytes.Buffer
	manifest, err := output.Export(&file)
	f.check(err)
	message, err := codec.Marshal(manifest)
	f.check(err)
	manifest, err = codec.Unmarshal[Manifest](message)
	f.check(err)
	return Import(bytes.NewReader(file.Bytes()), manifest)
}

func rangesFrom(sample []record, partitions, buckets int) *Spec {
	var keys [][]byte
	for _, r := range sample {
		keys = append(keys, []byte(r.key))
	}
	ranges := sortpartition.NewRanges(sortpartition.Bounds(keys, partitions*buckets))
	return &Spec{Partitions: partitions, Buckets: buckets, Order: ByKey, Ranges: ranges}
}

// partlySorted returns a few rising or falling runs, in which some records have strayed.
func partlySorted(random *rand.Rand) recordFile {
	records := randomRecords(random, 1+random.IntN(8000))
	for run := range slices.Chunk(records, 1+len(records)/(1+random.IntN(4))) {
		direction := 1 - 2*random.IntN(2)
		slices.SortFunc(run, func(a, b record) int { return direction * cmp.Compare(a.key, b.key) })
	}
	for range random.IntN(2) * random.IntN(1+len(records)/5) {
		i, j := random.IntN(len(records)), random.IntN(len(records))
		records[i], records[j] = records[j], records[i]
	}
	return records
}

func TestOmittedRecordsComeBackInTheirPlaces(t *testing.T) {
	var written, held int64
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 7))
			share := int64(1 << 20 << random.IntN(5))
			f, file := newFixture(t, share<<random.IntN(3), share), partlySorted(random)
			spec := rangesFrom(file[random.IntN(len(file)):], 1+random.IntN(4), 1+random.IntN(8)) // which misleads
			var outputs []*Output
			for start, end := 0, 0; start < len(file); start = end {
				end = min(start+1+random.IntN(len(file)), len(file))
				output := f.writeStretches(spec, file, start, end, random)
				if random.IntN(3) == 0 {
					output = f.sent(output)
				}
				outputs, held = append(outputs, output), held+output.Records()
			}
			got, err := f.readRestoring(spec, file, outputs...)
			if written += int64(len(file)); err != nil || !slices.Equal(got, inOrder(ByKey, file)) {
				t.Errorf("%d of %d records, in the wrong order or with the error %v", len(got), len(file), err)
			}
			f.free(outputs...)
		})
	}
	if held > written/2 || held == 0 {
		t.Errorf("%d of %d records were held", held, written)
	}
}

func TestAStretchThatHasChangedIsAnError(t *testing.T) {
	f, file := newFixture(t, 16<<20, 16<<20), make(recordFile, 5000)
	for i := range file {
		file[i].key = fmt.Sprintf("%05d", i)
	}
	spec := rangesFrom(file, 2, 1)
	output := f.writeStretches(spec, file, 0, len(file), rand.New(rand.NewPCG(1, 1)))
	copy(file[1000:], file[4000:]) // which moves them to the other partition
	if _, err := f.readRestoring(spec, file, output); !errors.Is(err, source.ErrChanged) {
		t.Errorf("the error is %v", err)
	}
	f.free(output)
}

func TestAHotKeyIsNotLeftToItsReader(t *testing.T) {
	f, file := newFixture(t, 16<<20, 16<<20), recordFile(slices.Repeat([]record{{key: "hot"}}, 5000))
	output := f.writeStretches(rangesFrom(file, 4, 3), file, 0, len(file), rand.New(rand.NewPCG(1, 1)))
	if output.Records() != int64(len(file)) {
		t.Errorf("%d of %d records were held", output.Records(), len(file))
	}
	f.free(output)
}

func TestAFewLongRecordsAreNotTakenForOrder(t *testing.T) {
	f, file := newFixture(t, 16<<20, 16<<20), recordFile(randomRecords(rand.New(rand.NewPCG(1, 1)), 100))
	w := NewWriter(f.ctx, f.disk, rangesFrom(file, 4, 3))
	for i, r := range file {
		var keys Batch
		keys.Append([]byte(r.key))
		f.check(w.WriteStretch(inputsplit.Piece{Offset: int64(i) << 20, Length: 1 << 20}, &keys, nil))
	}
	output, err := w.Close()
	if f.check(err); output.Records() != int64(len(file)) {
		t.Errorf("%d of %d records were held", output.Records(), len(file))
	}
	f.free(output)
}
