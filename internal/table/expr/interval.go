package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
	"github.com/rddbatch/rddbatch/internal/table/expr/syntax"
)

// intervalType is a struct that is known by this pointer, and never leaves an expression.
var intervalType = column.StructOf(column.Schema{{Name: "months", Type: intType}, {Name: "days", Type: intType}, {Name: "microseconds", Type: intType}})

// daysPerMonth is DuckDB's, for where a month must have a length.
const daysPerMonth = 30

func intervalAt(v *column.Vector, i int) syntax.Unit {
	return syntax.Unit{Months: v.Children[0].Ints[i], Days: v.Children[1].Ints[i], Micros: v.Children[2].Ints[i]}
}

func (c *call) intervalOf(length syntax.Unit) *Expr {
	return c.as("interval").interval(c.integer(intType, length.Months), c.integer(intType, length.Days), c.integer(intType, length.Micros))
}

func (c *call) interval(parts ...*Expr) *Expr { return c.total(intervalType, packFields, parts...) }

// eachPart makes an interval from what f gives for the months, the days and the microseconds.
func (c *call) eachPart(f func(part int) *Expr) *Expr {
	return c.as("interval").interval(f(0), f(1), f(2))
}

func (c *call) scaleInterval(e, factor *Expr) *Expr {
	return c.eachPart(func(part int) *Expr { return c.as("*").partial(intType, multiplyInts, c.field(e, part), factor) })
}

func checkInterval(c *call) *Expr {
	amount := c.args[0]
	switch {
	case len(c.args) == 2:
		return c.scaleInterval(c.intervalOf(c.unit(c.args[1])), c.asInt(amount))
	case amount.Type == intervalType:
		return amount
	case !amount.literal:
		c.span.Fail("an interval needs a unit, as in interval 3 day")
	}
	return c.intervalText(amount)
}

// intervalText reads amounts with units, such as "1 day 2.5 hours", and "01:30:00".
func (c *call) intervalText(e *Expr) *Expr {
	text := string(e.value.Bytes(0))
	term := regexp.MustCompile(`([+-]?)(?:(\d{1,9}):(\d\d)(?::(\d\d(?:\.\d+)?))?|(\d+(?:\.\d+)?)\s*(\pL+))`)
	terms := term.FindAllStringSubmatch(text, -1)
	if len(terms) == 0 || strings.TrimSpace(term.ReplaceAllString(text, "")) != "" {
		e.span.Fail("cannot read %q as an interval, such as '1 day 2 hours'", text)
	}
	var months, days, micros float64
	add := func(sign, digits, unitName string) {
		amount, _ := strconv.ParseFloat(sign+"0"+digits, 64)
		unit := unitNamed(unitName, e)
		wholeMonths, restOfMonth := math.Modf(amount * float64(unit.Months))
		wholeDays, restOfDay := math.Modf(amount*float64(unit.Days) + restOfMonth*daysPerMonth)
		months, days, micros = months+wholeMonths, days+wholeDays, micros+math.Round(amount*float64(unit.Micros)+restOfDay*microsPerDay)
	}
	for _, t := range terms {
		if t[6] != "" {
			add(t[1], t[5], t[6])
			continue
		}
		for i, unit := range []string{"hour", "minute", "second"} {
			add(t[1], t[2+i], unit)
		}
	}
	if size := max(math.Abs(months), math.Abs(days), math.Abs(micros)); !(size < 1<<53) {
		e.span.Fail("this interval is too long")
	}
	return c.intervalOf(syntax.Unit{Months: int64(months), Days: int64(days), Micros: int64(micros)})
}

// intervalLength returns an interval in microseconds.
func (c *call) intervalLength(e *Expr) *Expr {
	total := c.field(e, 0)
	for part, factor := range []int64{daysPerMonth, microsPerDay} {
		total = c.as("*").partial(intType, multiplyInts, total, c.integer(intType, factor))
		total = c.as("+").partial(intType, addInts, total, c.field(e, part+1))
	}
	return total
}

// measured puts lengths in the place of intervals, which is how those are compared.
func (c *call) measured(values []*Expr) []*Expr {
	if values[0].Type == intervalType {
		return mapped(values, c.intervalLength)
	}
	return values
}

// timeArithmetic checks an operator on times and intervals. It returns nil if neither side is one.
func (c *call) timeArithmetic(a, b *Expr) *Expr {
	isTemporal := func(e *Expr) bool { return isTime(e.Type) || e.Type == intervalType }
	if !isTemporal(a) && !isTemporal(b) {
		return nil
	}
	if c.name != "-" && (isTime(b.Type) || !isTemporal(a)) {
		a, b = b, a
	}
	switch additive := c.name == "+" || c.name == "-"; {
	case c.name == "*" && a.Type == intervalType:
		return c.scaleInterval(a, c.asInt(b))
	case !additive:
	case a.Type == intervalType && b.Type == intervalType:
		return c.eachPart(func(part int) *Expr {
			return c.partial(intType, intKernels[c.name], c.field(a, part), c.field(b, part))
		})
	case b.Type == intervalType, c.name == "+" && b.literal && isTime(a.Type), a.Type.Kind == column.Timestamp && b.Type.Kind == column.Null:
		return c.shift(c.asTime(a), c.convert(b, intervalType))
	case a.Type.Kind == column.Date && (b.Type.Kind == column.Int || b.Type.Kind == column.Null):
		return c.partial(dateType, addDays, a, c.asInt(b))
	case c.name == "-" && (isTime(b.Type) || b.literal) && (isTime(a.Type) || a.literal):
		return c.timeDifference(c.unify([]*Expr{a, b}))
	}
	declared(a, "used as a time", "timestamp")
	declared(b, "used as a time", "timestamp")
	c.span.Fail("there is no %s for %s and %s", c.name, typeName(a.Type), typeName(b.Type))
	return nil
}

func addDays(n *node) {
	intKernels[n.op](n)
	for i, day := range n.out.Ints {
		if !inCalendar(day) {
			n.fail(i, errOverflow)
		}
	}
}

// timeDifference gives the days between dates, or the interval that passed between instants.
func (c *call) timeDifference(times []*Expr) *Expr {
	difference := c.partial(intType, subtractInts, times...)
	if times[0].Type.Kind == column.Date {
		return difference
	}
	return c.as("interval").interval(c.integer(intType, 0), c.integer(intType, 0), difference)
}

// shift adds an interval to a time, or subtracts it.
func (c *call) shift(time, by *Expr) *Expr {
	if c.name == "-" {
		by = c.scaleInterval(by, c.integer(intType, -1))
	}
	move := shiftInstant
	if time.Type.Kind == column.Date {
		move = shiftDate
	}
	return c.as("+").partial(timestampType, func(n *node) {
		zone := n.jobZone()
		for i, x := range n.in[0].Ints {
			var ok bool
			if n.out.Ints[i], ok = move(zone, x, intervalAt(n.in[1], i)); !ok {
				n.fail(i, errOverflow)
			}
		}
	}, time, by)
}

// shiftInstant moves by months and days on the calendar, and then by elapsed time.
// Going back, it takes the elapsed time first.
func shiftInstant(zone *spelling.Zone, instant int64, by syntax.Unit) (int64, bool) {
	if by.Months == 0 && by.Days == 0 {
		return addMicros(instant, by.Micros)
	}
	if by.Micros < 0 {
		earlier, ok := addMicros(instant, by.Micros)
		if !ok {
			return 0, false
		}
		instant, by.Micros = earlier, 0
	}
	offset := zone.Offset(instant)
	day, dayOK := shiftDay(floorDiv(instant+offset, microsPerDay), by)
	wall := day*microsPerDay + floorMod(instant+offset, microsPerDay)
	// As in DuckDB, days that lead to a time which the clocks show twice keep the offset.
	if instant = wall - offset; by.Days == 0 || zone.Offset(instant) != offset {
		instant = zone.Instant(wall)
	}
	instant, ok := addMicros(instant, by.Micros)
	return instant, dayOK && ok
}

// shiftDate gives the time on the clock, so that a date and 6 hours is always 06:00.
func shiftDate(zone *spelling.Zone, day int64, by syntax.Unit) (int64, bool) {
	day, dayOK := shiftDay(day, by)
	wall, ok := addMicros(day*microsPerDay, by.Micros)
	return zone.Instant(wall), dayOK && ok
}

// shiftDay stops at a month's last day, if that month is too short.
func shiftDay(day int64, by syntax.Unit) (int64, bool) {
	if !inCalendar(day) || !inCalendar(by.Days) || !inCalendar(by.Months) {
		return 0, false
	}
	if by.Months != 0 {
		const shortestMonth = 28
		year, ofYear, ofMonth := spelling.Civil(day)
		month := int64(year*12+ofYear-1) + by.Months
		if !inCalendar(month * 31) {
			return 0, false
		}
		if day = firstDayOf(month) + int64(ofMonth) - 1; ofMonth > shortestMonth {
			day = min(day, firstDayOf(month+1)-1)
		}
	}
	return day + by.Days, inCalendar(day + by.Days)
}

func addMicros(time, micros int64) (int64, bool) {
	sum := time + micros
	return sum, (sum > time) == (micros > 0) && inCalendar(sum/microsPerDay)
}
