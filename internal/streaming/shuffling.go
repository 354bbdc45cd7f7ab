package streaming

import (
	"bytes"
	"encoding/binary"
	"math"
	"sort"

	"github.com/rddbatch/rddbatch/internal/streaming/record"
	"github.com/rddbatch/rddbatch/shuffle"
)

// wrapsKeys reports whether the shuffle's keys are only for the order. Its values
// are then a key's length, the key and the value.
func (g *graph) wrapsKeys() bool {
	return !g.mapped.Key.IsBytes() || len(g.Shuffling.OrderSpecs.List) > 0 || g.Combiner.Command != ""
}

// A sender writes records to a shuffle.
type sender struct {
	*graph
	writer *shuffle.Writer

	partitions      []uint32
	orders, wrapped shuffle.Batch
	scratch         []byte
}

func (g *graph) newSender(w *shuffle.Writer) *sender { return &sender{graph: g, writer: w} }

// send sends the mapper's records.
func (s *sender) send(b *record.Batch) error {
	s.place(b)
	return s.write(b, s.appendOrder)
}

// place finds the partition of each record.
func (s *sender) place(b *record.Batch) {
	if s.Reducers == 1 {
		s.placeAllIn(0, b)
		return
	}
	hash := b.Key.Hash
	if s.Shuffling.Partitioner == keyFieldPartitioner {
		hash = func(key []byte) int32 { return s.Shuffling.PartitionSpecs.Hash(s.spell(key)) }
	}
	s.partitions = s.partitions[:0]
	for i := range b.Len() {
		if s.Cuts == nil {
			s.partitions = append(s.partitions, uint32(hash(b.Keys.At(i))&math.MaxInt32)%uint32(s.Reducers))
			continue
		}
		s.scratch = b.Key.AppendOrder(s.scratch[:0], b.Keys.At(i))
		above := sort.Search(len(s.Cuts), func(i int) bool { return bytes.Compare(s.Cuts[i], s.scratch) > 0 })
		s.partitions = append(s.partitions, uint32(above))
	}
}

func (s *sender) placeAllIn(partition int, b *record.Batch) {
	s.partitions = s.partitions[:0]
	for range b.Len() {
		s.partitions = append(s.partitions, uint32(partition))
	}
}

// spell returns a key as text, which is valid until the next call.
func (s *sender) spell(key []byte) []byte {
	if s.mapped.Key == record.Text {
		return key
	}
	s.scratch = s.mapped.Key.AppendString(s.scratch[:0], key)
	return s.scratch
}

// appendOrder puts the whole key last, so that where specs tie, equal keys still
// come together.
func (s *sender) appendOrder(dst, key, _ []byte) []byte {
	if specs := &s.Shuffling.OrderSpecs; len(specs.List) > 0 {
		dst = specs.AppendOrder(dst, s.spell(key))
	}
	return s.mapped.Key.AppendOrder(dst, key)
}

func (s *sender) write(b *record.Batch, appendOrder func(dst, key, value []byte) []byte) error {
	if !s.wrapsKeys() {
		return s.writer.WriteTo(s.partitions, &b.Keys, &b.Values)
	}
	s.orders.Reset()
	s.wrapped.Reset()
	for i := range b.Len() {
		key, value := b.Keys.At(i), b.Values.At(i)
		s.orders.Extend(appendOrder(s.orders.Data, key, value))
		s.wrapped.Extend(append(append(binary.AppendUvarint(s.wrapped.Data, uint64(len(key))), key...), value...))
	}
	return s.writer.WriteTo(s.partitions, &s.orders, &s.wrapped)
}

// keepingOrderIn returns where a combiner's records go. Hadoop does not sort them
// again but merges them as they are, which is the same as sorting each by the
// greatest key up to it.
func (s *sender) keepingOrderIn(partition int) record.Emit {
	var greatest, order []byte
	mapKeyOf := s.mapKeyFinder()
	appendOrder := func(dst, key, value []byte) []byte {
		if order = s.appendOrder(order[:0], mapKeyOf(key, value), nil); bytes.Compare(order, greatest) > 0 {
			greatest, order = order, greatest
		}
		return append(dst, greatest...)
	}
	return func(b *record.Batch) error {
		s.placeAllIn(partition, b)
		return s.write(b, appendOrder)
	}
}

// mapKeyFinder returns the function that gives a combiner's record the key that
// the mapper's would have had. A combiner's lines are cut as the reducer's are,
// and ordering by fewer fields than the mapper's would part one key's lines.
func (s *sender) mapKeyFinder() func(key, value []byte) []byte {
	mapper, combiner := s.Mapper.Out, s.Combiner.Out
	if !mapper.IsText() || !combiner.IsText() || mapper.Separator != combiner.Separator || mapper.KeyFields == combiner.KeyFields {
		return func(key, _ []byte) []byte { return key }
	}
	var line []byte
	separator := []byte(mapper.Separator)
	return func(key, value []byte) []byte {
		line = append(append(append(line[:0], key...), separator...), value...)
		end, _ := record.Cut(line, separator, mapper.KeyFields)
		return line[:end]
	}
}

// receive returns the records of a reader that stands at its first.
func (g *graph) receive(r *shuffle.Reader) record.Feed {
	return func(emit record.Emit) error {
		return record.Build(g.mapped, emit, func(out *record.Builder) error {
			for more, wrapped := true, g.wrapsKeys(); more; more = r.Next() {
				key, value := r.Key(), r.Value()
				if wrapped {
					length, n := binary.Uvarint(value)
					key, value = value[n:n+int(length)], value[n+int(length):]
				}
				if err := out.Add(key, value); err != nil {
					return err
				}
			}
			return r.Err()
		})
	}
}

// countGroups adds the runs of equal keys to n.
func countGroups(in record.Feed, n *int64) record.Feed {
	var last []byte
	var starts []uint32
	return func(emit record.Emit) error {
		return in(func(b *record.Batch) error {
			if b.Len() == 0 {
				return nil
			}
			if *n == 0 && len(b.Keys.At(0)) == 0 {
				*n = 1 // an empty key does not differ from none
			}
			starts = b.Keys.Changes(starts, last)
			last = append(last[:0], b.Keys.At(b.Len()-1)...)
			*n += int64(len(starts))
			return emit(b)
		})
	}
}
