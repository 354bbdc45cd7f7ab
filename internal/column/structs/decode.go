package structs

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/stride"
)

// The targets of pointers share allocations, but only so many, since one that the user
// keeps holds on to the others.
const slabPointers = 32

type decoder struct {
	texts   *stride.Texts
	printer *spelling.Printer
	printed []byte
}

// decode sets a run of zeroed Go values from those of v between from and to.
func (d *decoder) decode(p *part, v *column.Vector, from, to int, at stride.Run) error {
	for start := from; start < to; {
		end := to
		if len(v.Nulls) > 0 {
			if n := slices.Index(v.Nulls[start:to], true); n >= 0 {
				end = start + n
			}
		}
		if start < end {
			if err := d.decodeRun(p, v, start, end, at.From(start-from)); err != nil {
				return err
			}
		}
		start = end + 1
	}
	return nil
}

func (d *decoder) decodeRun(p *part, v *column.Vector, from, to int, at stride.Run) (err error) {
	switch {
	case p.decode != nil:
		return p.decode(d, v, from, to, at)
	case p.target != nil:
		return d.decodePointers(p.target, v, from, to, at)
	case p.typ.Kind == column.Struct:
		for c, f := range p.children {
			if err := d.decode(f.part, v.Children[c], from, to, at.Field(f.offset)); err != nil {
				return fmt.Errorf("%s: %w", f.goName, err)
			}
		}
		return nil
	}
	for i := from; i < to && err == nil; i++ {
		if into := at.Value(p.goType, i-from); p.typ.Kind == column.List {
			err = d.decodeSlice(p.children[0].part, v, 0, i, into)
		} else {
			err = d.decodeMap(p, v, i, into)
		}
	}
	return err
}

func (d *decoder) decodePointers(target *part, v *column.Vector, from, to int, at stride.Run) error {
	for start := from; start < to; start += slabPointers {
		n := min(to-start, slabPointers)
		targets := stride.OfValue(reflect.MakeSlice(target.sliceType, n, n))
		if err := d.decodeRun(target, v, start, start+n, targets); err != nil {
			return err
		}
		for i := range n {
			*stride.At[unsafe.Pointer](at, start-from+i) = targets.From(i).First
		}
	}
	return nil
}

// decodeSlice sets a slice from one child's values within list or map i of v.
func (d *decoder) decodeSlice(element *part, v *column.Vector, child, i int, into reflect.Value) error {
	start, end := v.Range(i)
	into.Set(reflect.MakeSlice(into.Type(), end-start, end-start))
	return d.decode(element, v.Children[child], start, end, stride.OfValue(into))
}

func (d *decoder) decodeMap(p *part, v *column.Vector, i int, into reflect.Value) error {
	key, element := p.children[0].part, p.children[1].part
	keys, elements := reflect.New(key.sliceType).Elem(), reflect.New(element.sliceType).Elem()
	if err := errors.Join(d.decodeSlice(key, v, 0, i, keys), d.decodeSlice(element, v, 1, i, elements)); err != nil {
		return err
	}
	into.Set(reflect.MakeMapWithSize(p.goType, keys.Len()))
	for k := range keys.Len() {
		into.SetMapIndex(keys.Index(k), elements.Index(k))
	}
	return nil
}

func decodeInts[T integer](_ *decoder, v *column.Vector, from, to int, at stride.Run) error {
	unsigned, wide := v.Type.Form == column.Uint64, v.Type.HasHigh()
	if holdsAny := unsafe.Sizeof(T(0)) == 8 && ^T(0) < 0; holdsAny && !unsigned && !wide {
		for i, n := range v.Ints[from:to] {
			*stride.At[T](at, i) = T(n)
		}
		return nil
	}
	for i, n := range v.Ints[from:to] {
		high := n >> 63
		if unsigned {
			high = 0
		} else if wide {
			high = v.High[from+i]
		}
		x := T(n)
		if int64(x) != n || x < 0 && high != -1 || x >= 0 && high != 0 {
			return misfit(v, from+i, x)
		}
		*stride.At[T](at, i) = x
	}
	return nil
}

func misfit(v *column.Vector, i int, field any) error {
	return fmt.Errorf("%s does not fit in %T", spelling.NewPrinter(nil).Append(nil, v, i), field)
}

func decodeFloats[T float32 | float64](_ *decoder, v *column.Vector, from, to int, at stride.Run) error {
	for i, f := range v.Floats[from:to] {
		x := T(f)
		if float64(x) != f && math.IsInf(float64(x), 0) {
			return misfit(v, from+i, x)
		}
		*stride.At[T](at, i) = x
	}
	return nil
}

func decodeTimes(_ *decoder, v *column.Vector, from, to int, at stride.Run) error {
	for i, micros := range v.Ints[from:to] {
		t := time.UnixMicro(micros).UTC()
		if v.Type.Form == column.Nanos {
			t = t.Add(time.Duration(v.High[from+i]))
		}
		*stride.At[time.Time](at, i) = t
	}
	return nil
}

func decodeBytes(d *decoder, v *column.Vector, from, to int, at stride.Run) error {
	for i := from; i < to; i++ {
		*stride.At[[]byte](at, i-from) = d.texts.Clone(v.Bytes(i))
	}
	return nil
}

// decodeStrings also takes decimals, which no Go number holds exactly.
func decodeStrings(d *decoder, v *column.Vector, from, to int, at stride.Run) error {
	if v.Type.Kind != column.Decimal {
		d.texts.Fill(at, v.Data, v.Bounds[2*from:2*to])
		return nil
	}
	if d.printer == nil {
		d.printer = spelling.NewPrinter(nil)
	}
	for i := from; i < to; i++ {
		d.printed = d.printer.Append(d.printed[:0], v, i)
		*stride.At[string](at, i-from) = d.texts.String(d.printed)
	}
	return nil
}
