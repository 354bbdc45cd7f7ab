package codec

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type everyKey struct {
	B  bool
	i8 int8
	S  []struct {
		f float32
		s string
	}
	P *int16
	A [2]uint32
	T time.Time
	N []int
	F float64
	R *everyKey
	b []byte
}

type everyValue struct {
	everyKey
	M map[string][]*int
	C complex128
	F []float64
	S []string
	E []struct{}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func field(v reflect.Value, i int) reflect.Value {
	return valueAt(v.Field(i).Type(), v.Field(i).Addr().UnsafePointer())
}

// fill sets v from few, awkward values, so that ties and shared prefixes are common.
func fill(r *rand.Rand, v reflect.Value, floats []float64) {
	switch kind := v.Kind(); {
	case isTime(v.Type()):
		v.Set(reflect.ValueOf(time.Unix(pick[int64](r, 0, -1, 1<<40, math.MinInt64), pick[int64](r, 0, 999_999_999)).UTC()))
	case v.CanInt():
		v.SetInt(pick[int64](r, 0, -1, 1, 255, math.MinInt64, math.MaxInt64, -128))
	case v.CanUint():
		v.SetUint(pick[uint64](r, 0, 1, 256, math.MaxUint64))
	case v.CanFloat():
		v.SetFloat(pick(r, floats...))
	case v.CanComplex():
		v.SetComplex(complex(r.Float64(), 1))
	case kind == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case kind == reflect.String:
		v.SetString(pick(r, "", "\x00", "a", "\xff") + pick(r, "", "\x00", "\x01", "\xff"))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(r, field(v, i), floats)
		}
	case kind != reflect.Array && r.IntN(3) == 0:
		v.SetZero()
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(r, v.Elem(), floats)
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range r.IntN(4) {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(r, key, floats)
			fill(r, elem, floats)
			v.SetMapIndex(key, elem)
		}
	default:
		if n := r.IntN(4); kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			fill(r, v.Index(i), floats)
		}
	}
}

func rank(b bool) int { return map[bool]int{true: 1}[b] }

// compare is the order that keys promise.
func compare(a, b reflect.Value) (order int) {
	switch kind := a.Kind(); {
	case isTime(a.Type()):
		return a.Interface().(time.Time).Compare(b.Interface().(time.Time))
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case kind == reflect.Bool:
		return rank(a.Bool()) - rank(b.Bool())
	case kind == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case kind == reflect.Pointer && (a.IsNil() || b.IsNil()):
		return rank(b.IsNil()) - rank(a.IsNil())
	case kind == reflect.Pointer:
		return compare(a.Elem(), b.Elem())
	case kind == reflect.Struct:
		for i := 0; order == 0 && i < a.NumField(); i++ {
			order = compare(field(a, i), field(b, i))
		}
		return order
	}
	for i := 0; order == 0 && i < min(a.Len(), b.Len()); i++ {
		order = compare(a.Index(i), b.Index(i))
	}
	return cmp.Or(order, cmp.Compare(a.Len(), b.Len()))
}

func checkKeys[T any](t *testing.T) {
	c, r := must(Key[T]()), rand.New(rand.NewPCG(1, 2))
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), -1.5, 2, 5e-324}
	var a, b, back T
	var arena Arena
	va, vb, vback := reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem(), reflect.ValueOf(&back).Elem()
	for range 3000 {
		fill(r, va, floats)
		fill(r, vb, floats)
		want := compare(va, vb)
		plain, delimited := c.Append(nil, &a), append(c.AppendDelimited(nil, &a), 0xff)
		if bytes.Compare(plain, c.Append(nil, &b)) != want || bytes.Compare(delimited, c.AppendDelimited(nil, &b)) != cmp.Or(want, 1) {
			t.Fatalf("%#v and %#v do not compare as %d", a, b, want)
		}
		if c.Decode(plain, &back, &arena); compare(va, vback) != 0 {
			t.Fatalf("%#v came back as %#v", a, back)
		}
		if rest := c.DecodeDelimited(delimited, &back, &arena); len(rest) != 1 || compare(va, vback) != 0 {
			t.Fatalf("delimited, %#v came back as %#v", a, back)
		}
	}
}

func TestKeysKeepOrderAndContent(t *testing.T) {
	for _, check := range []func(*testing.T){
		checkKeys[everyKey], checkKeys[string], checkKeys[[]byte], checkKeys[[2]string], checkKeys[[][]string],
		checkKeys[*string], checkKeys[float32], checkKeys[float64], checkKeys[time.Time], checkKeys[[3]byte], checkKeys[[]int32],
		checkKeys[[2]int], checkKeys[[2]uint64],
	} {
		check(t)
	}
}

func TestValuesComeBackEqualAndEncodeAlike(t *testing.T) {
	c, r := must(Value[everyValue]()), rand.New(rand.NewPCG(3, 4))
	var v, back everyValue
	var arena Arena
	for range 3000 {
		fill(r, reflect.ValueOf(&v).Elem(), []float64{0, -1.5, math.Inf(1)})
		data := c.Append(nil, &v)
		if rest := c.Decode(data, &back, &arena); len(rest) != 0 || !reflect.DeepEqual(v, back) || !bytes.Equal(data, c.Append(nil, &back)) {
			t.Fatalf("%#v came back as %#v", v, back)
		}
	}
}

func TestTypesThatEncodeThemselves(t *testing.T) {
	type record struct {
		netip.Addr
		n  *big.Int
		at time.Time
	}
	c := must(Value[record]())
	v := record{netip.MustParseAddr("fe80::1%eth0"), big.NewInt(-7), time.Unix(5, 6).In(time.FixedZone("", 19800))}
	var back record
	c.Decode(c.Append(nil, &v), &back, &Arena{})
	if back.Addr != v.Addr || back.n.Cmp(v.n) != 0 || back.at.String() != v.at.String() {
		t.Errorf("%#v came back as %#v", v, back)
	}
}

func TestRefusalsNameTheField(t *testing.T) {
	type holder[T any] struct{ List []struct{ x T } }
	_, function := Value[holder[func()]]()
	_, anything := Value[holder[any]]()
	_, mapKey := Key[holder[map[int]int]]()
	_, address := Key[holder[netip.Addr]]()
	for _, err := range []error{function, anything, mapKey, address} {
		if err == nil || !strings.Contains(err.Error(), ".List[].x is of type") {
			t.Error(err)
		}
	}
}

func TestCyclePanicsWithAnError(t *testing.T) {
	defer func() {
		if r := recover(); r != any(errTooDeep) {
			t.Error(r)
		}
	}()
	var v everyKey
	v.R = &v
	must(Value[everyKey]()).Append(nil, &v)
}

type row struct {
	tag  uint8
	x    float64
	n    int
	name string
}

func TestBytesAndSignaturesAreStable(t *testing.T) {
	v, values, keys := row{7, 2, -2, "a\x00"}, must(Value[row]()), must(Key[row]())
	for _, c := range [][2]string{
		{string(values.Append(nil, &v)), "\x07\x00\x00\x00\x00\x00\x00\x00\x40\x03\x02a\x00"},
		{string(keys.Append(nil, &v)), "\x07\xc0\x00\x00\x00\x00\x00\x00\x00\x7e\xfea\x00"},
		{must(ValueAt(&v)).Signature(), "{tag uint8; x float64; n int64; name string}"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestRecordsAllocateNothing(t *testing.T) {
	values, keys, v, arena := must(Value[row]()), must(Key[row]()), &row{name: "word"}, &Arena{}
	buffer := make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(999, func() {
		values.Decode(values.Append(buffer, v), v, arena)
		keys.Decode(keys.Append(buffer, v), v, arena)
	})
	if allocations != 0 || arena.Allocated() < 8000 || arena.Allocated() > 10_000 || values.HeapSize(v) != 4 || values.Flat() {
		t.Errorf("%v allocations, %d bytes, heap size %d", allocations, arena.Allocated(), values.HeapSize(v))
	}
}

// FuzzDecode checks that whatever decodes is a sound value, which encodes stably.
func FuzzDecode(f *testing.F) {
	values, keys := must(Value[everyValue]()), must(Key[everyKey]())
	f.Add(values.Append(nil, &everyValue{S: []string{"a"}, M: map[string][]*int{"b": {nil}}}))
	f.Add(keys.Append(nil, &everyKey{i8: -1, N: []int{1}, b: []byte("c")}))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkStable(t, data, func(b []byte, v *everyValue) { values.Decode(b, v, &Arena{}) }, values.Append)
		checkStable(t, data, func(b []byte, v *everyKey) { keys.Decode(b, v, &Arena{}) }, keys.Append)
	})
}

func checkStable[T any](t *testing.T, data []byte, decode func([]byte, *T), encode func([]byte, *T) []byte) {
	var v T
	decoded := func() bool {
		defer func() { _ = recover() }()
		decode(data, &v)
		return true
	}()
	if decoded {
		once := encode(nil, &v)
		if decode(once, &v); !bytes.Equal(once, encode(nil, &v)) {
			t.Errorf("%#v encodes in two ways", v)
		}
	}
}
