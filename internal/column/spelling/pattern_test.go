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

func TestPatternsPrintAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"%Y", "%y", "%m", "%d", "%H", "%M", "%S", "%f", "%F", "%T", "%D", "-", "I", "ü", "%I", "%b", "%-d", "%%"}
	for _, name := range []string{"UTC", "America/Sao_Paulo", "Asia/Kathmandu"} {
		location, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for range 300 {
			format := ""
			for range 1 + random.IntN(4) {
				format += pieces[random.IntN(len(pieces))]
			}
			l, micros := NewLayout(format, location), int64(0)
			for n := range 60 {
				if micros += int64(random.Uint64()) >> (26 + random.IntN(38)); n%6 == 0 {
					micros = int64(random.Uint64()) >> (4 + random.IntN(12))
				}
				if got, want := l.Append(nil, micros), l.appendByLibrary(nil, micros); string(got) != string(want) {
					t.Fatalf("%d by %s in %s is %s, not %s", micros, format, name, got, want)
				}
			}
		}
	}
}
