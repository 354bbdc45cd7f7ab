package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// In both kinds of signature, ^n stands for the nth of the types that are being
// described around it, which ends the description of a recursive type.

func valueSignature(t reflect.Type, outer []reflect.Type) string {
	if i := slices.Index(outer, t); i >= 0 {
		return fmt.Sprint("^", i)
	}
	if isTime(t) {
		return "time"
	}
	if m := marshalingOf(t); m != nil {
		return fmt.Sprintf("%s(%s)", m.name, t)
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Struct:
		var list []string
		for _, f := range fields(t) {
			list = append(list, f.Name+" "+valueSignature(f.Type, outer))
		}
		return "{" + strings.Join(list, "; ") + "}"
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), valueSignature(t.Elem(), outer))
	case reflect.Slice:
		return "[]" + valueSignature(t.Elem(), outer)
	case reflect.Pointer:
		return "*" + valueSignature(t.Elem(), outer)
	case reflect.Map:
		return "map[" + valueSignature(t.Key(), outer) + "]" + valueSignature(t.Elem(), outer)
	case reflect.Int:
		return fmt.Sprint("int", t.Bits())
	case reflect.Uint, reflect.Uintptr:
		return fmt.Sprint("uint", t.Bits())
	}
	return t.Kind().String()
}

// A run is a number of like fields in a row, whether of a struct or of an array.
type run struct {
	field string
	count int
}

func (p *program) keySignature(outer []*program) string {
	if i := slices.Index(outer, p); i >= 0 {
		return fmt.Sprint("^", i)
	}
	var list []string
	for _, r := range p.appendRuns(nil, append(outer, p)) {
		if r.count > 1 {
			r.field += fmt.Sprint(" x", r.count)
		}
		list = append(list, r.field)
	}
	return strings.Join(list, ", ")
}

func (p *program) appendRuns(runs []run, outer []*program) []run {
	for _, o := range p.ops {
		if o.kind == opArray {
			for range o.n {
				runs = o.elem.appendRuns(runs, outer)
			}
			continue
		}
		r := o.run(outer)
		if last := len(runs) - 1; last >= 0 && runs[last].field == r.field {
			runs[last].count += r.count
		} else {
			runs = append(runs, r)
		}
	}
	return runs
}

func (o *op) run(outer []*program) run {
	switch o.kind {
	case opCopy:
		return run{"uint8", o.n}
	case opBytes:
		return run{"string", 1}
	case opSlice:
		return run{"[](" + o.elem.keySignature(outer) + ")", 1}
	case opPointer:
		return run{"*(" + o.elem.keySignature(outer) + ")", 1}
	}
	return run{valueSignature(o.typ, nil), 1}
}
