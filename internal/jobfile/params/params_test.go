package params

import (
	"strings"
	"testing"
	"time"
)

func testValues(t testing.TB, text string) Values {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	values := Values{}
	for _, p := range [][3]string{
		{"day", "date", "2024-03-01"}, {"n", "int", "010"}, {"at", "timestamp", "2026-03-29 12:00"},
		{"back", "duration", "2d"}, {"root", "path", "s3://b/*"}, {"name", "string", text},
	} {
		if values[p[0]], err = Parse(p[1], p[2], zone); err != nil {
			t.Skip(err)
		}
	}
	return values
}

func TestTemplatesGivePaths(t *testing.T) {
	values := testValues(t, "a b")
	for template, want := range map[string]string{
		"${day - 1d}/${ name }":                    "2024-02-29/a b",
		"${root}/${day | %Y/%m/%d}":                "s3://b/*/2024/03/01",
		"${day - back .. day | %m}":                "02,03",
		"${day .. day + 1d}/${day..day + 1d | %d}": "2024-03-01/01,2024-03-02/02",
		"${n + 1}$x":                               "11$x",
		"${at - 1d | %H} ${at - 24h | %H}":         "12 11",
	} {
		paths, err := values.Paths(template)
		var got []string
		for _, path := range paths {
			got = append(got, path.Text)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%s gives %q (%v), want %s", template, got, err, want)
		}
	}
	for template, want := range map[string]string{
		"${dya}": `did you mean "day"`, "${day": "not closed", "${day |}": "format", "${day - 1h}": "whole days", "${}": "write ${name}",
		"${day .. day - 1d}": "ends before", "${n .. n}": "must be dates", "${day .. day + 40000d}": "limit", "${name + 1d}": "only an int",
	} {
		if _, err := values.Paths(template); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", template, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{"${day - 6d .. day | %Y%m%d}", "${at + 1h30m}", "${n - 2}", "${root}/${name}", "${day + back}"} {
		f.Add(seed)
	}
	values := testValues(f, "x")
	f.Fuzz(func(t *testing.T, template string) {
		_, _ = values.Param(template)
		path, err := values.Path(template)
		if text, _ := values.Text(template); err == nil && text != path {
			t.Errorf("as a path %q, but as text %q", path, text)
		}
	})
}

func FuzzAStringStaysInItsFolder(f *testing.F) {
	for _, seed := range []string{"a", "..", ".", "a/b", "*", "{a,b}", "${root}", `\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := testValues(t, text).Path("out/${name}")
		if err == nil && (path != "out/"+text || strings.ContainsAny(text, "/*?[{") || text == "." || text == "..") {
			t.Errorf("%q leads to %q", text, path)
		}
	})
}

func FuzzAValuesTextReadsBack(f *testing.F) {
	for i, seed := range []string{"x", "-007", "1 March 2026", "2026-10-25 02:30:00.5", "1h 30 min", "a/*"} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, number uint8, text string) {
		kind := Types[int(number)%len(Types)]
		value, err := Parse(kind, text, time.UTC)
		if err != nil {
			return
		}
		if span, ok := value.Value.(time.Duration); ok && span < 0 {
			t.Errorf("%q is negative", text)
		}
		if again, err := Parse(kind, value.Text, time.UTC); err != nil || again != value {
			t.Errorf("the %s %q is %q, which reads as %v (%v)", kind, text, value.Text, again, err)
		}
	})
}
