package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// valueSignature describes t, which lies within the types outer. ^n stands for the
// nth of those, which ends the description of a recursive type.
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
