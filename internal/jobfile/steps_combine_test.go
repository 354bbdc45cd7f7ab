package jobfile

import "testing"

func TestWhichRightSidesAreBroadcast(t *testing.T) {
	side := func(megabytes int64) *relation {
		return &relation{columns: make([]attribute, 16), bytes: megabytes << 20}
	}
	for _, c := range []struct {
		name            string
		left, right     int64
		ofLeft, ofRight int
		want            bool
	}{
		{"a small one", 1, 64, 1, 16, true},
		{"one half as large as the left", 400, 200, 1, 16, true},
		{"the keys of a table like the left", 1000, 1000, 16, 1, true},
		{"as many columns as of the left", 1000, 1000, 2, 2, false},
		{"too many bytes", 100_000, 1000, 16, 5, false},
	} {
		if got := isWorthBroadcasting(side(c.left), side(c.right), c.ofLeft, c.ofRight); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
