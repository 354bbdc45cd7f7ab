package spelling

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
)

var patternFormats = []string{
	"%m/%d/%Y %I:%M:%S %p", "%d.%m.%y %H:%M", "%b %-d, %Y", "%Y%m%d%H%M%S", "%d %B %Y",
	"%FT%T.%f", "%I:%M", "%Y年%m月", "%H %p", "%p %d-%m %I%H", "%S%d%m%y",
}

func comparePattern(t *testing.T, l *Layout, text []byte) {
	t.Helper()
	got, err := l.read(text)
	want, wantErr := l.readByLibrary(string(text))
	if got.wall != want.wall || !errors.Is(err, wantErr) {
		t.Fatalf("%q as %q: got %d, %v; want %d, %v", text, l.parsing, got.wall, err, want.wall, wantErr)
	}
}

func TestPatternsReadAsTheLibraryDoes(t *testing.T) {
	const noise = "01234567890123 -/:aMp"
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range patternFormats {
		l := NewLayout(format, time.FixedZone("", 3600))
		if l.pattern == nil {
			t.Fatalf("%q has no pattern", format)
		}
		for range 10_000 {
			text := l.Append(nil, random.Int64N(8e15)-4e15)
			for range random.IntN(3) {
				if at := random.IntN(len(text)); random.IntN(3) == 0 {
					text = append(text[:at], text[at+1:]...)
				} else {
					text[at] = noise[random.IntN(len(noise))]
				}
			}
			comparePattern(t, l, text)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("%m/%d/%Y %I:%M:%S %p", []byte("02/30/2024 12:00:60 am"))
	f.Add("%F %T", []byte("2016-12-31 23:59:60"))
	f.Add("%b %d, %Y", []byte("FEB 29, -044"))
	f.Add("%d %B %y.%f", []byte("1 may 69.05"))
	f.Fuzz(func(t *testing.T, format string, text []byte) {
		comparePattern(t, NewLayout(format, nil), text)
	})
}
