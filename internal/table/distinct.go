package table

import (
	"slices"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/reuse"
	"github.com/rddbatch/rddbatch/internal/table/aggregate"
	"github.com/rddbatch/rddbatch/sortpartition"
)

// groupDistinct groups twice. The first time, the values that must be distinct
// are part of the key, which spreads even one group over all cores.
//
// If one such key will not do, then to read the input once, each row is sent in
// several copies. Copy 0 feeds the plain aggregates, whose results the second grouping
// only picks up. Each other copy holds one distinct column in the slot for its type,
// and blanks in the other slots.
func groupDistinct(t Table, keys []int, aggregates []Aggregate) (Table, error) {
	var sets []distinctSet
	var plain []Aggregate
	for _, a := range aggregates {
		if !a.NeedsDistinct() {
			plain = append(plain, a)
		} else if !slices.Contains(sets, setOf(a)) {
			sets = append(sets, setOf(a))
		}
	}
	outerKeys, firstSet := span[int](nil, 0, len(keys)), len(keys)
	if first, second, ok := halves(t.Schema, aggregates, firstSet); ok && len(sets) == 1 && sets[0].filter < 0 {
		inner, err := Group(t, append(slices.Clone(keys), sets[0].column), first)
		if err != nil {
			return Table{}, err
		}
		return Group(inner, outerKeys, second)
	}

	slots, slotOf := slotsFor(t.Schema, sets)
	copyColumn := len(t.Schema) + len(slots)
	for i := range plain {
		plain[i].Filter = append(slices.Clone(plain[i].Filter), copyColumn+1)
	}
	byCopy := sections{[][]int{keys}, func(b *column.Batch) int { return int(b.Columns[copyColumn].Ints[0]) }}
	for _, slot := range slotOf {
		byCopy.varying = append(byCopy.varying, append(slices.Clone(keys), len(t.Schema)+slot))
	}
	inner, err := groupSections(copies(t, sets, slots, slotOf, len(plain) > 0), span(slices.Clone(keys), len(t.Schema), copyColumn+1), plain, byCopy)
	if err != nil {
		return Table{}, err
	}
	var outer []Aggregate
	nextPlain, firstFlag := firstSet+len(slots)+1, len(inner.Schema)
	for _, a := range aggregates {
		if a.NeedsDistinct() {
			set := slices.Index(sets, setOf(a))
			outer = append(outer, a.OverDistinct(firstSet+slotOf[set], []int{firstFlag + 1 + set}))
		} else {
			outer = append(outer, aggregate.Pick(a, nextPlain, firstFlag))
			nextPlain++
		}
	}
	return Group(flagCopies(inner, firstSet+len(slots), len(sets)+1), outerKeys, outer)
}

// halves returns the aggregates of both groupings if there is one set, whose place in
// the first's result is given, and if each plain aggregate can be done in two.
func halves(schema column.Schema, aggregates []Aggregate, set int) (first, second []Aggregate, ok bool) {
	next := set + 1
	for _, a := range aggregates {
		if a.NeedsDistinct() {
			second = append(second, a.OverDistinct(set, nil))
			continue
		}
		one, two, columns := a.Halves(schema, next)
		if columns == 0 {
			return nil, nil, false
		}
		first, second, next = append(first, one), append(second, two), next+columns
	}
	return first, second, true
}

// A distinctSet is the values of a column in the rows that pass a filter, if any.
type distinctSet struct{ column, filter int }

func setOf(a Aggregate) distinctSet {
	if len(a.Filter) == 0 {
		return distinctSet{a.Args[0], -1}
	}
	return distinctSet{a.Args[0], a.Filter[0]}
}

// slotsFor returns a column for each type that some set has, and the place of each set's.
func slotsFor(schema column.Schema, sets []distinctSet) (slots column.Schema, slotOf []int) {
	for _, set := range sets {
		field := schema[set.column]
		slot := slices.IndexFunc(slots, func(f column.Field) bool {
			return f.Type.Equal(field.Type) && f.Type.Undeclared == field.Type.Undeclared
		})
		if slot < 0 {
			slot, slots = len(slots), append(slots, field)
		}
		slotOf = append(slotOf, slot)
	}
	return slots, slotOf
}

// copies adds the slots, the number of the copy, and whether that is 0.
func copies(t Table, sets []distinctSet, slots column.Schema, slotOf []int, hasPlain bool) Table {
	// Copy 0 also keeps a group of which no row passes a filter.
	sendsFirst := hasPlain || !slices.ContainsFunc(sets, func(set distinctSet) bool { return set.filter < 0 })
	schema := append(slices.Concat(t.Schema, slots), column.Field{Name: "copy", Type: column.Of(column.Int)}, column.Field{Name: "plain", Type: column.Of(column.Bool)})
	return t.transform(schema, func() step {
		blanks := column.NewBatch(schema).Columns[len(t.Schema):][:len(slots)]
		marks := make([][]*column.Vector, len(sets)+1) // the last two columns of each copy
		for n := range marks {
			marks[n] = column.NewBatch(schema[len(schema)-2:]).Columns
		}
		var out column.Batch
		var selection column.BatchSelection
		var rows []uint32
		send := func(b *column.Batch, n int, yield func(*column.Batch) bool) bool {
			for _, v := range blanks {
				fillBlank(v, b.Len)
			}
			if number, isPlain := marks[n][0], marks[n][1]; number.Len != b.Len {
				fill(number, b.Len, int64(n))
				fill(isPlain, b.Len, int64(1-min(n, 1)))
			}
			out.Len, out.Columns = b.Len, append(append(append(out.Columns[:0], b.Columns...), blanks...), marks[n]...)
			if n > 0 {
				out.Columns[len(t.Schema)+slotOf[n-1]] = b.Columns[sets[n-1].column]
			}
			return yield(&out)
		}
		return func(b *column.Batch, yield func(*column.Batch) bool) bool {
			more := !sendsFirst || send(b, 0, yield)
			for i, set := range sets {
				some := b
				if set.filter >= 0 {
					rows = aggregate.Passing(rows[:0], b, []int{set.filter}, nil)
					some = selection.Of(b, rows)
				}
				if some.Len > 0 {
					more = more && send(some, i+1, yield)
				}
			}
			return more
		}
	})
}

// fillBlank makes v hold n values that are all the same, and short. Nulls would keep
// a key off the quick paths.
func fillBlank(v *column.Vector, n int) {
	if v.Len == n {
		return
	}
	if t := v.Type; t.InInts() || t.InData() {
		v.Resize(n)
		clear(v.Ints)
		clear(v.High)
		clear(v.Bounds)
		v.Data = reuse.Slice(v.Data, sortpartition.ShortKey) // which lets whole words be read
		return
	}
	for v.Reset(); v.Len < n; {
		v.AppendNull()
	}
}

// flagCopies adds a Bool column for each of n copies, which says if a row is of it.
func flagCopies(t Table, copyColumn, n int) Table {
	flags := slices.Repeat(column.Schema{{Name: "flag", Type: column.Of(column.Bool)}}, n)
	return t.transform(slices.Concat(t.Schema, flags), func() step {
		own := column.NewBatch(flags).Columns
		var out column.Batch
		return func(b *column.Batch, yield func(*column.Batch) bool) bool {
			for _, flag := range own {
				flag.Resize(b.Len) // all of its memory is 0 between batches
			}
			set := func(value int64) {
				for row, number := range b.Columns[copyColumn].Ints[:b.Len] {
					own[number].Ints[row] = value
				}
			}
			set(1)
			defer set(0)
			out.Len, out.Columns = b.Len, append(append(out.Columns[:0], b.Columns...), own...)
			return yield(&out)
		}
	})
}
