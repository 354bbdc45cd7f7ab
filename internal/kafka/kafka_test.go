package kafka

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/rddbatch/rddbatch/internal/retry"
)

func TestPiecesCoverEachOffsetOnceAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	offsets := func(ranges []Range) (all [][2]int64) {
		for _, r := range ranges {
			for offset := r.Start; offset < r.End; offset++ {
				all = append(all, [2]int64{int64(r.Partition), offset})
			}
		}
		return all
	}
	for range 500 {
		var ranges []Range
		for partition := range random.Int32N(5) {
			start, count := random.Int64N(1<<62), random.Int64N(40)
			ranges = append(ranges, Range{Partition: partition, Start: start, End: start + count, Bytes: count * random.Int64N(1<<21)})
		}
		size := random.Int64N(1 << random.IntN(25))
		pieces := Split(ranges, size, 1+random.IntN(64))
		isWrong := func(p Range) bool { return p.Start >= p.End || size > 0 && p.Bytes > size+1 && p.End-p.Start > 1 }
		if !slices.Equal(offsets(pieces), offsets(ranges)) || slices.ContainsFunc(pieces, isWrong) {
			t.Fatalf("%v in pieces of %d is %v", ranges, size, pieces)
		}
	}
}

// encodeBatch returns a batch that spans some offsets, and has records at the given ones.
func encodeBatch(first, last int64, offsets ...int64) []byte {
	b := kmsg.RecordBatch{FirstOffset: first, Magic: 2, LastOffsetDelta: int32(last - first), NumRecords: int32(len(offsets))}
	for _, offset := range offsets {
		r := kmsg.Record{OffsetDelta: int32(offset - first), Value: []byte("value")}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		b.Records = r.AppendTo(b.Records)
	}
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[8:], uint32(len(data)-12))
	binary.BigEndian.PutUint32(data[17:], crc32.Checksum(data[21:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func offsetsIn(data []byte, start, end int64) (offsets []int64, next int64, err error) {
	c, p := &client{unpacker: unpacker{codecs: kgo.DefaultDecompressor()}}, page{from: start, batches: cutBatches(data, start, end)}
	_, err = c.deliver(p, Range{End: end}, func(records []*Record) bool {
		for _, r := range records {
			offsets = append(offsets, r.Offset)
		}
		return true
	})
	for _, b := range p.batches {
		next = b.end
	}
	return offsets, next, err
}

func TestAPageThatIsCutOrDamagedLosesNoRecord(t *testing.T) {
	data := slices.Concat(encodeBatch(0, 2, 0, 1, 2), encodeBatch(3, 6, 4), encodeBatch(7, 8), encodeBatch(12, 14, 12, 13, 14))
	all := []int64{1, 2, 4, 12, 13}
	if got, next, err := offsetsIn(data, 1, 14); !slices.Equal(got, all) || next != 15 || err != nil {
		t.Fatalf("got %v, and next %d: %v", got, next, err)
	}
	for length := range data {
		got, next, err := offsetsIn(data[:length], 1, 14)
		if want := slices.DeleteFunc(slices.Clone(all), func(offset int64) bool { return offset >= next }); !slices.Equal(got, want) || err != nil {
			t.Errorf("%d bytes give %v, and next %d: %v", length, got, next, err)
		}
	}
	data[len(data)-3]++
	if _, _, err := offsetsIn(data, 1, 14); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("a changed byte gives %v", err)
	}
}

func FuzzCutBatches(f *testing.F) {
	f.Add(slices.Concat(encodeBatch(0, 2, 0, 1, 2), encodeBatch(3, 6, 4)), int64(1))
	f.Fuzz(func(t *testing.T, data []byte, start int64) {
		for _, b := range cutBatches(data, start, 1<<62) {
			if b.end <= start {
				t.Fatalf("a batch goes back from %d to %d", start, b.end)
			}
			start = b.end
		}
	})
}

func TestMistakesAreFoundBeforeDialing(t *testing.T) {
	t.Setenv("WORD", "hunter22")
	past := time.Unix(1e9, 0)
	for want, topic := range map[string]Topic{
		"the name of a topic":      {},
		"no user or password":      {Name: "t", Brokers: []string{"me:hunter22@127.0.0.1:1"}},
		"at least a second":        {Name: "t", Timeout: time.Millisecond},
		"in the future":            {Name: "t", Until: time.Now().Add(time.Hour)},
		"not before until":         {Name: "t", Since: past, Until: past},
		"no certificate":           {Name: "t", CA: "ca.pem"},
		"certificate and key":      {Name: "t", Key: "hunter22"},
		"takes a user":             {Name: "t", SASL: "plain", PasswordEnv: "WORD"},
		"or not set":               {Name: "t", SASL: "plain", User: "me", PasswordEnv: "hunter22"},
		"choose from plain, scram": {Name: "t", SASL: "gssapi", User: "me", PasswordEnv: "WORD"},
	} {
		if topic.Brokers == nil {
			topic.Brokers = []string{"127.0.0.1:1"}
		}
		if _, err := topic.Ranges(t.Context()); !retry.IsPermanent(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOtherProgramsDoNotLinkTheClient(t *testing.T) {
	imported, err := exec.Command("go", "list", "-deps", "../../rdd", "../../rdd/records").Output()
	if err != nil || strings.Contains(string(imported), "franz-go") {
		t.Errorf("rdd imports franz-go: %v", err)
	}
}
