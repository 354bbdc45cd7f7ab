package structs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// encode appends to v a run of n Go values.
func encode(p *part, v *column.Vector, n int, at stride.Run) (err error) {
	switch {
	case p.encode != nil:
		if err = p.encode(v, n, at); len(v.Data) > math.MaxInt32 {
			return fmt.Errorf("a few rows hold more than %d bytes", math.MaxInt32)
		}
		return err
	case p.target == nil && p.typ.Kind == column.Struct:
		for range n {
			v.Added()
		}
		return encodeFields(p, v.Children, n, at)
	}
	for i := 0; i < n && err == nil; i++ {
		// A pointer, a slice and a map all start with a word that is nil if they are.
		switch first := *stride.At[unsafe.Pointer](at, i); {
		case first == nil:
			v.AppendNull()
		case p.target != nil:
			err = encode(p.target, v, 1, stride.Run{First: first})
		case p.typ.Kind == column.List:
			err = encodeItems(p, v, at.Value(p.goType, i))
		default:
			err = encodeMap(p, v, at.Value(p.goType, i))
		}
	}
	return err
}

func encodeFields(p *part, vectors []*column.Vector, n int, at stride.Run) error {
	for c, f := range p.children {
		if err := encode(f.part, vectors[c], n, at.Field(f.offset)); err != nil {
			return fmt.Errorf("field %s: %w", f.goName, err)
		}
	}
	return nil
}

// encodeItems appends one list or map, given a slice for each of its children.
func encodeItems(p *part, v *column.Vector, items ...reflect.Value) error {
	first := v.Children[0].Len
	for c, slice := range items {
		if slice.Len() == 0 {
			break
		}
		if err := encode(p.children[c].part, v.Children[c], slice.Len(), stride.OfValue(slice)); err != nil {
			return err
		}
	}
	v.AppendRange(first, v.Children[0].Len)
	return nil
}

// encodeMap orders the keys, so that the same rows give the same file.
func encodeMap(p *part, v *column.Vector, m reflect.Value) error {
	sorted := m.MapKeys()
	slices.SortFunc(sorted, func(a, b reflect.Value) int {
		switch {
		case a.CanInt():
			return cmp.Compare(a.Int(), b.Int())
		case a.CanUint():
			return cmp.Compare(a.Uint(), b.Uint())
		}
		return cmp.Compare(a.String(), b.String())
	})
	n := len(sorted)
	keys, elements := reflect.MakeSlice(p.children[0].sliceType, n, n), reflect.MakeSlice(p.children[1].sliceType, n, n)
	for i, key := range sorted {
		keys.Index(i).Set(key)
		elements.Index(i).Set(m.MapIndex(key))
	}
	return encodeItems(p, v, keys, elements)
}

func encodeInts[T integer](v *column.Vector, n int, at stride.Run) error {
	for i := range n {
		v.AppendInt(int64(*stride.At[T](at, i)))
	}
	return nil
}

func encodeFloats[T float32 | float64](v *column.Vector, n int, at stride.Run) error {
	for i := range n {
		v.AppendFloat(float64(*stride.At[T](at, i)))
	}
	return nil
}

func encodeTimes(v *column.Vector, n int, at stride.Run) error {
	const maxSeconds = math.MaxInt64/1_000_000 - 1
	for i := range n {
		t := stride.At[time.Time](at, i)
		if seconds := t.Unix(); seconds < -maxSeconds || seconds > maxSeconds {
			return fmt.Errorf("the year %d is too far off for a timestamp", t.Year())
		}
		v.AppendInt(t.UnixMicro())
	}
	return nil
}

func encodeStrings(v *column.Vector, n int, at stride.Run) error {
	for i := range n {
		v.Extend(append(v.Data, *stride.At[string](at, i)...))
	}
	return nil
}

func encodeBytes(v *column.Vector, n int, at stride.Run) error {
	for i := range n {
		if b := *stride.At[[]byte](at, i); b == nil {
			v.AppendNull()
		} else {
			v.AppendBytes(b)
		}
	}
	return nil
}

func encodeJSON(v *column.Vector, n int, at stride.Run) error {
	for i := range n {
		if b := *stride.At[[]byte](at, i); b != nil && !json.Valid(b) {
			return fmt.Errorf("%.50q is not JSON", b)
		}
	}
	return encodeBytes(v, n, at)
}
