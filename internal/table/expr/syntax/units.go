package syntax

import (
	"maps"
	"slices"
	"strings"
)

// A Unit is a length of time. Just one of its fields is set, since months and
// days vary in length.
type Unit struct{ Months, Days, Micros int64 }

var units = map[string]Unit{
	"microsecond": {Micros: 1}, "millisecond": {Micros: 1e3}, "second": {Micros: 1e6}, "minute": {Micros: 60e6}, "hour": {Micros: 3600e6},
	"day": {Days: 1}, "week": {Days: 7}, "month": {Months: 1}, "quarter": {Months: 3}, "year": {Months: 12}, "decade": {Months: 120},
}

var shortUnits = map[string]string{
	"us": "microsecond", "ms": "millisecond", "s": "second", "sec": "second", "secs": "second", "m": "minute", "min": "minute",
	"mins": "minute", "h": "hour", "hr": "hour", "hrs": "hour", "d": "day", "w": "week", "mon": "month", "mons": "month", "y": "year",
}

// UnitNamed finds a unit by its name, which may be plural or short.
func UnitNamed(name string) (Unit, bool) {
	name = strings.ToLower(name)
	if long, ok := shortUnits[name]; ok {
		name = long
	}
	unit, ok := units[strings.TrimSuffix(name, "s")]
	return unit, ok
}

// UnitNames lists the units.
func UnitNames() []string { return slices.Sorted(maps.Keys(units)) }
