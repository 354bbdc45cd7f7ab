package parquet

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/internal/memory"
)

func padded(data []byte) []byte { return slices.Grow(slices.Clone(data), typed.Padding) }

func TestHybridRunsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for width := 1; width <= 32; width++ {
		var want []int32
		for len(want) < 3000 {
			want = append(want, slices.Repeat([]int32{int32(random.Uint32() >> (32 - width))}, 1+random.IntN(20)/19*random.IntN(90))...)
		}
		h, got := hybrid{data: padded(appendHybrid(nil, want, width)), width: width}, make([]int32, len(want))
		for part := range slices.Chunk(got, 1+random.IntN(100)) {
			if err := h.read(part); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("width %d differs", width)
		}
	}
}

func TestOldestLevelEncoding(t *testing.T) {
	h, rest, err := cutLevels([]byte{0b00000101, 0b00111001, 0b01110111, 42}, format.BitPacked, 7, 8)
	got := make([]int32, 8)
	if err != nil || h.read(got) != nil || !slices.Equal(got, []int32{0, 1, 2, 3, 4, 5, 6, 7}) || len(rest) != 1 {
		t.Errorf("got %v, %v, %v", got, rest, err)
	}
}

func TestHalfFloats(t *testing.T) {
	for half, want := range map[uint16]float64{0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 1: 0x1p-24, 0xfc00: math.Inf(-1)} {
		if got := fromHalf(half); got != want || toHalf(got) != half {
			t.Errorf("%#x is %v, and comes back as %#x", half, got, toHalf(got))
		}
	}
}

func TestDecimalsOfVaryingLength(t *testing.T) {
	v := column.NewVector(column.DecimalOf(9, 0))
	v.Resize(2)
	_, err := (&node{physical: format.ByteArray}).decodePlain(v, 0, 2, padded([]byte{1, 0, 0, 0, 0xff, 2, 0, 0, 0, 0, 0xff}), 0)
	if err != nil || !slices.Equal(v.Ints, []int64{-1, 255}) {
		t.Errorf("got %v, %v", v.Ints, err)
	}
}

func TestOlderListsAndMaps(t *testing.T) {
	group := func(name string, repetition format.FieldRepetitionType, children int32, converted deprecated.ConvertedType) format.SchemaElement {
		return format.SchemaElement{
			Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(children),
			ConvertedType: thrift.Null[deprecated.ConvertedType]{V: converted, Valid: converted != noConverted},
		}
	}
	leaf := func(name string, repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), Type: thrift.New(format.Int64)}
	}
	list, x, y := group("c", format.Optional, 1, deprecated.List), leaf("x", format.Required), leaf("y", format.Optional)
	for i, c := range []struct {
		want     string
		elements []format.SchemaElement
	}{
		{"list<int>", []format.SchemaElement{leaf("c", format.Repeated)}},
		{"list<struct<x int>>", []format.SchemaElement{group("c", format.Repeated, 1, noConverted), x}},
		{"list<int>", []format.SchemaElement{list, group("bag", format.Repeated, 1, noConverted), x}},
		{"list<struct<x int>>", []format.SchemaElement{list, group("c_tuple", format.Repeated, 1, noConverted), x}},
		{"list<struct<x int, y int>>", []format.SchemaElement{list, group("element", format.Repeated, 2, noConverted), x, y}},
		{"list<list<int>>", []format.SchemaElement{list, group("array", format.Repeated, 1, deprecated.List), leaf("array", format.Repeated)}},
		{"map<int, int>", []format.SchemaElement{group("c", format.Optional, 1, deprecated.MapKeyValue), group("map", format.Repeated, 2, noConverted), x, y}},
	} {
		root, err := parseSchema(append([]format.SchemaElement{group("root", format.Required, 1, noConverted)}, c.elements...))
		if err != nil || root.children[0].typ.String() != c.want {
			t.Errorf("case %d gave %v, %v; want %s", i, root, err, c.want)
		}
	}
}

// FuzzPage reaches the decoders that a page's checksum would shield in a whole file.
func FuzzPage(f *testing.F) {
	deltas := []byte{0x80, 1, 4, 3, 2, 0, 1, 0, 0, 0, 1, 0, 0, 0}
	for encoding := range byte(10) {
		f.Add(encoding, encoding, slices.Concat(deltas, deltas, []byte("some text")))
	}
	types := []*column.Type{column.Of(column.Int), {Kind: column.Int, Form: column.Int32}, column.Of(column.Bool), column.Of(column.String), column.DecimalOf(30, 0), {Kind: column.String, Form: column.UUID}}
	account := memory.From(f.Context())
	f.Fuzz(func(t *testing.T, kind, encoding byte, page []byte) {
		elements, _ := describe(column.Schema{{Name: "c", Type: types[int(kind)%len(types)]}})
		root, _ := parseSchema(elements)
		l := newLeafReader(root.children[0], root.children[0].typ, account)
		defer l.free()
		l.start(new(chunk), nil)
		l.left = 200
		if l.openValues(padded(page), format.Encoding(encoding%10)) != nil || l.readValues(3) != nil || l.completeValues() != nil {
			return
		}
		if v := l.values; v.Type.InData() && int(slices.Max(v.Bounds)) > len(v.Data) {
			t.Errorf("bounds %v lie outside %d bytes", v.Bounds, len(v.Data))
		}
	})
}

// FuzzFooter checks that the library, where it accepts a footer too, finds the same chunks.
func FuzzFooter(f *testing.F) {
	seed, _ := thrift.Marshal(&compactProtocol, &format.FileMetaData{NumRows: 3, RowGroups: []format.RowGroup{{NumRows: 3, Columns: []format.ColumnChunk{
		{MetaData: format.ColumnMetaData{NumValues: 3, TotalCompressedSize: 40, Statistics: format.Statistics{MinValue: []byte("a")}}},
	}}}})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodePageHeader(data, new(format.PageHeader))
		var parsed format.FileMetaData
		var cut footer
		if cut.cutRowGroups(data) != nil || decodeThrift(data, &parsed) != nil {
			return
		}
		data, _ = thrift.Marshal(&compactProtocol, &parsed) // with no field twice
		if cut.cutRowGroups(data) == nil && !slices.EqualFunc(cut.groups, parsed.RowGroups, func(ours rowGroup, theirs format.RowGroup) bool {
			return ours.rows == theirs.NumRows && slices.EqualFunc(ours.chunks, theirs.Columns, func(ours chunk, theirs format.ColumnChunk) bool {
				want := theirs.MetaData
				return ours.size == want.TotalCompressedSize && string(decodeStatistics(ours.statistics).MinValue) == string(want.Statistics.MinValue)
			})
		}) {
			t.Errorf("got %v, want %v", cut.groups, parsed.RowGroups)
		}
	})
}
