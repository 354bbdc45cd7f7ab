package expr

import (
	"fmt"
	"math"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/suggest"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// A wall time is what the job's clocks show, counted as if they were in UTC.

const (
	microsPerDay = 86400 * 1_000_000

	// farthestDay is about 270,000 years from 1970. Up to it, microseconds fit in 64 bits.
	farthestDay = 100_000_000
)

func inCalendar(day int64) bool { return day >= -farthestDay && day <= farthestDay }

func floorDiv(n, by int64) int64 { return n/by - truth(n%by < 0) }

func floorMod(n, by int64) int64 { return n - floorDiv(n, by)*by }

// wallDays is the kernel for the dates of instants.
func wallDays(n *node) {
	out := n.out.Ints
	for i, wall := range n.jobZone().Walls(out, n.in[0].Ints) {
		out[i] = floorDiv(wall, microsPerDay)
	}
}

// monthOf counts months from January of year 0.
func monthOf(day int64) int64 {
	year, month, _ := spelling.Civil(day)
	return int64(year*12 + month - 1)
}

func firstDayOf(month int64) int64 {
	return spelling.Days(int(floorDiv(month, 12)), int(floorMod(month, 12))+1, 1)
}

// mapTimes makes a kernel from a function of one value that is held in Ints.
func mapTimes(f func(zone *spelling.Zone, x int64) int64) kernel {
	return func(n *node) {
		zone, out := n.jobZone(), n.out.Ints
		for i, x := range n.in[0].Ints {
			out[i] = f(zone, x)
		}
	}
}

// mapDays is mapTimes for a function of a date that is worth remembering, as a column
// holds few days.
func mapDays(f func(zone *spelling.Zone, day int64) int64) kernel {
	type answer struct{ day, value int64 }
	each, remembering := mapTimes(f), perTask(func() kernel {
		known := new([1 << 12]answer)
		known[0].day = 1 // no other place is that of day 0
		return func(n *node) {
			zone, out := n.jobZone(), n.out.Ints
			for i, day := range n.in[0].Ints {
				a := &known[uint64(day)%uint64(len(known))]
				if a.day != day {
					*a = answer{day, f(zone, day)}
				}
				out[i] = a.value
			}
		}
	})
	return func(n *node) {
		if n.out.Len == 1 { // as for a constant
			each(n)
		} else {
			remembering(n)
		}
	}
}

func (c *call) convertTime(e *Expr, to *column.Type) *Expr {
	switch from := e.Type; {
	case from.Kind == column.Date:
		starts := mapDays(func(zone *spelling.Zone, day int64) int64 { return zone.Instant(day * microsPerDay) })
		return c.partial(to, func(n *node) {
			starts(n)
			for i, day := range n.in[0].Ints {
				if !inCalendar(day) {
					n.fail(i, errOverflow)
				}
			}
		}, e)
	case to.Kind == column.Date:
		return c.total(to, wallDays, c.plain(e))
	case from.Zoneless && c.Zone != nil && c.Zone.String() != "UTC":
		return c.total(to, mapTimes((*spelling.Zone).Instant), e)
	}
	return c.retag(e, to)
}

func checkDate(c *call) *Expr { return c.convert(c.placed(c.args[0]), dateType) }

// datePart takes the year (0), the month (1) or the day (2).
func datePart(part int) func(*call) *Expr {
	return func(c *call) *Expr {
		return c.total(intType, mapDays(func(_ *spelling.Zone, date int64) int64 {
			year, month, day := spelling.Civil(date)
			return int64([...]int{year, month, day}[part])
		}), c.convert(c.asTime(c.args[0]), dateType))
	}
}

func clockPart(seconds, count uint32) func(*call) *Expr {
	return func(c *call) *Expr {
		e := c.asTime(c.args[0])
		if e.Type.Kind == column.Date {
			return c.total(intType, func(n *node) { clear(n.out.Ints) }, e)
		}
		return c.total(intType, func(n *node) {
			out := n.out.Ints
			for i, wall := range n.jobZone().Walls(out, n.in[0].Ints) {
				out[i] = int64(uint32(floorMod(wall, microsPerDay)/1e6) / seconds % count)
			}
		}, e)
	}
}

func (c *call) unit(e *Expr) syntax.Unit { return unitNamed(c.textSetting(e, "the unit"), e) }

func unitNamed(name string, at *Expr) syntax.Unit {
	unit, ok := syntax.UnitNamed(name)
	if !ok {
		hint := suggest.Hint(name, syntax.UnitNames())
		if hint == "" {
			hint = "; the units are " + strings.Join(syntax.UnitNames(), ", ")
		}
		at.span.Fail("unknown unit of time %q%s", name, hint)
	}
	return unit
}

// truncated rounds an instant down to a unit of the clock. It keeps the offset,
// so an hour that the clocks show twice stays two hours.
func truncated(zone *spelling.Zone, instant, unit int64) int64 {
	return instant - floorMod(instant+zone.Offset(instant), unit)
}

// truncate is truncated for many instants, whose wall times may be in dst. A division
// by a constant is several times as quick as another.
func truncate(dst, instants, walls []int64, unit int64) {
	const minute, hour = 60e6, 3600e6
	for i, wall := range walls {
		switch unit {
		case minute:
			dst[i] = instants[i] - floorMod(wall, minute)
		case hour:
			dst[i] = instants[i] - floorMod(wall, hour)
		default:
			dst[i] = instants[i] - floorMod(wall, unit)
		}
	}
}

func checkDateTrunc(c *call) *Expr {
	unit, e := c.unit(c.args[0]), c.asTime(c.args[1])
	if unit.Micros > 0 {
		return c.total(timestampType, func(n *node) {
			truncate(n.out.Ints, n.in[0].Ints, n.jobZone().Walls(n.out.Ints, n.in[0].Ints), unit.Micros)
		}, c.convert(e, timestampType))
	}
	return c.convert(c.total(dateType, mapDays(func(_ *spelling.Zone, day int64) int64 {
		if unit.Days > 0 {
			return day - floorMod(day+3, unit.Days) // 1970 began three days after a Monday
		}
		month := monthOf(day)
		return firstDayOf(month - floorMod(month, unit.Months))
	}), c.convert(e, dateType)), timestampType)
}

// checkDateDiff counts the starts of a unit between two times, but weeks whole, as DuckDB does.
func checkDateDiff(c *call) *Expr {
	unit, args := c.unit(c.args[0]), c.unify(mapped(c.args[1:], c.asTime))
	if unit.Micros > 0 && args[0].Type.Kind == column.Timestamp {
		return c.total(intType, func(n *node) {
			zone := n.jobZone()
			from, to, out := n.ints()
			for i := range out {
				out[i] = (truncated(zone, to[i], unit.Micros) - truncated(zone, from[i], unit.Micros)) / unit.Micros
			}
		}, args...)
	}
	return c.total(intType, func(n *node) {
		from, to, out := n.ints()
		for i := range out {
			switch {
			case unit.Months > 0:
				out[i] = floorDiv(monthOf(to[i]), unit.Months) - floorDiv(monthOf(from[i]), unit.Months)
			case unit.Days > 0:
				out[i] = (to[i] - from[i]) / unit.Days
			default:
				out[i] = (to[i] - from[i]) * (microsPerDay / unit.Micros)
			}
		}
	}, c.convert(args[0], dateType), c.convert(args[1], dateType))
}

// sinceEpoch returns the microseconds of a time or an interval. As in DuckDB, a date's are those of its start in UTC.
func (c *call) sinceEpoch(e *Expr) *Expr {
	if e.Type == intervalType {
		return c.intervalLength(e)
	}
	if e = c.asTime(e); e.Type.Kind == column.Date {
		return c.as("*").partial(intType, multiplyInts, c.retag(e, intType), c.integer(intType, microsPerDay))
	}
	return c.retag(e, intType)
}

func checkEpoch(c *call) *Expr {
	return c.total(floatType, func(n *node) {
		for i, micros := range n.in[0].Ints {
			n.out.Floats[i] = float64(micros) / 1e6
		}
	}, c.sinceEpoch(c.args[0]))
}

// checkEpochMillis goes either way: from milliseconds to a time, or back.
func checkEpochMillis(c *call) *Expr {
	if e := c.args[0]; e.Type.Kind == column.Int {
		return c.partial(timestampType, multiplyInts, c.plain(e), c.integer(intType, 1000))
	}
	return c.total(intType, mapTimes(func(_ *spelling.Zone, micros int64) int64 {
		return micros/1000 + micros%1000/500
	}), c.sinceEpoch(c.args[0]))
}

func checkToTimestamp(c *call) *Expr {
	return c.partial(timestampType, func(n *node) {
		for i, seconds := range n.in[0].Floats {
			if math.Abs(seconds) <= farthestDay*86400 {
				n.out.Ints[i] = int64(math.RoundToEven(seconds * 1e6))
			} else {
				n.fail(i, errOverflow)
			}
		}
	}, c.asFloat(c.args[0]))
}

func (c *call) format(e *Expr) string {
	format := c.textSetting(e, "the format")
	if err := spelling.CheckFormat(format); err != nil {
		e.span.Fail("%v", err)
	}
	return format
}

func checkStrftime(c *call) *Expr {
	e, formatArg := c.args[0], c.args[1]
	if isTime(formatArg.Type) {
		e, formatArg = formatArg, e // DuckDB takes either order
	}
	format, zone := c.format(formatArg), c.Zone
	if e = c.asTime(e); e.Type.Kind == column.Date {
		zone = nil
	}
	return c.total(stringType, perTask(func() kernel {
		layout := spelling.NewLayout(format, zone)
		return func(n *node) {
			n.writeText(func(dst []byte, i int) []byte { return layout.Append(dst, n.in[0].Ints[i]) })
		}
	}), c.sinceEpoch(e))
}

func checkStrptime(c *call) *Expr {
	format := c.format(c.args[1])
	return c.partial(timestampType, perTask(func() kernel {
		layout := spelling.NewLayout(format, c.Zone)
		return func(n *node) {
			n.eachRow(func(i int) {
				var err error
				switch n.out.Ints[i], err = layout.Parse(n.in[0].Bytes(i)); {
				case err == nil:
				case n.forgiven:
					n.fail(i, err)
				default:
					n.fail(i, fmt.Errorf("cannot read %q as a time: %w", spelling.Excerpt(n.in[0].Bytes(i)), err))
				}
			})
		}
	}), c.asText(c.args[0]))
}
