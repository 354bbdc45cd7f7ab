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
)

// Small values share allocations, but only small ones, so that a value which the
// user keeps does not keep many others alive.
const (
	slabBytes    = 1 << 10
	slabPointers = 32
)

type decoder struct {
	slab    []byte
	printer *spelling.Printer
}

// decode sets the zeroed Go values at a place from those of v between from and to.
func (d *decoder) decode(p *part, v *column.Vector, from, to int, at place) error {
	for start := from; start < to; {
		end := to
		if len(v.Nulls) > 0 {
			if n := slices.Index(v.Nulls[start:to], true); n >= 0 {
				end = start + n
			}
		}
		if start < end {
			if err := d.decodeRun(p, v, start, end, at.from(start-from)); err != nil {
				return err
			}
		}
		start = end + 1
	}
	return nil
}

func (d *decoder) decodeRun(p *part, v *column.Vector, from, to int, at place) (err error) {
	switch {
	case p.decode != nil:
		return p.decode(d, v, from, to, at)
	case p.target != nil:
		return d.decodePointers(p.target, v, from, to, at)
	case p.typ.Kind == column.Struct:
		for c, f := range p.children {
			if err := d.decode(f.part, v.Children[c], from, to, at.plus(f.offset)); err != nil {
				return fmt.Errorf("%s: %w", f.goName, err)
			}
		}
		return nil
	}
	for i := from; i < to && err == nil; i++ {
		if into := at.reflected(p.goType, i-from); p.typ.Kind == column.List {
			err = d.decodeSlice(p.children[0].part, v, 0, i, into)
		} else {
			err = d.decodeMap(p, v, i, into)
		}
	}
	return err
}

func (d *decoder) decodePointers(target *part, v *column.Vector, from, to int, at place) error {
	for start := from; start < to; start += slabPointers {
		n := min(to-start, slabPointers)
		targets := placeOfSlice(reflect.MakeSlice(target.sliceType, n, n))
		if err := d.decodeRun(target, v, start, start+n, targets); err != nil {
			return err
		}
		for i := range n {
			*value[unsafe.Pointer](at, start-from+i) = targets.from(i).first
		}
	}
	return nil
}

// decodeSlice sets a slice from one child's values within list or map i of v.
func (d *decoder) decodeSlice(element *part, v *column.Vector, child, i int, into reflect.Value) error {
	start, end := v.Range(i)
	into.Set(reflect.MakeSlice(into.Type(), end-start, end-start))
	return d.decode(element, v.Children[child], start, end, placeOfSlice(into))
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

func decodeInts[T integer](_ *decoder, v *column.Vector, from, to int, at place) error {
	unsigned, wide := v.Type.Form == column.Uint64, v.Type.HasHigh()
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
		*value[T](at, i) = x
	}
	return nil
}

func misfit(v *column.Vector, i int, field any) error {
	return fmt.Errorf("%s does not fit in %T", spelling.NewPrinter(nil).Append(nil, v, i), field)
}

func decodeFloats[T float32 | float64](_ *decoder, v *column.Vector, from, to int, at place) error {
	for i, f := range v.Floats[from:to] {
		x := T(f)
		if float64(x) != f && math.IsInf(float64(x), 0) {
			return misfit(v, from+i, x)
		}
		*value[T](at, i) = x
	}
	return nil
}

func decodeTimes(_ *decoder, v *column.Vector, from, to int, at place) error {
	for i, micros := range v.Ints[from:to] {
		t := time.UnixMicro(micros).UTC()
		if v.Type.Form == column.Nanos {
			t = t.Add(time.Duration(v.High[from+i]))
		}
		*value[time.Time](at, i) = t
	}
	return nil
}

// keep returns a copy of b that nothing else will write to.
func (d *decoder) keep(b []byte) []byte {
	if len(b) == 0 || len(b) > slabBytes/4 {
		return append([]byte{}, b...)
	}
	if len(b) > len(d.slab) {
		d.slab = make([]byte, slabBytes)
	}
	n := copy(d.slab, b)
	b, d.slab = d.slab[:n:n], d.slab[n:]
	return b
}

func decodeBytes(d *decoder, v *column.Vector, from, to int, at place) error {
	for i := from; i < to; i++ {
		*value[[]byte](at, i-from) = d.keep(v.Bytes(i))
	}
	return nil
}

// decodeStrings also takes decimals, which no Go number holds exactly.
func decodeStrings(d *decoder, v *column.Vector, from, to int, at place) error {
	if v.Type.Kind == column.Decimal && d.printer == nil {
		d.printer = spelling.NewPrinter(nil)
	}
	var text []byte
	for i := from; i < to; i++ {
		if v.Type.Kind == column.Decimal {
			text = d.printer.Append(text[:0], v, i)
		} else {
			text = v.Bytes(i)
		}
		if kept := d.keep(text); len(kept) > 0 {
			*value[string](at, i-from) = unsafe.String(&kept[0], len(kept))
		}
	}
	return nil
}
