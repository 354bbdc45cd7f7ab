package regex

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func mustCompile(t testing.TB, source string) *Matcher {
	t.Helper()
	p, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return p.NewMatcher()
}

// compare holds each way of matching to the standard regexp.
func compare(t *testing.T, m *Matcher, text []byte) {
	t.Helper()
	standard := m.standard()
	want := standard.FindSubmatchIndex(text)
	if got := m.Find(text); !slices.Equal(got, want) {
		t.Fatalf("%#q in %.200q is at %v, want %v", standard, text, got, want)
	}
	if got := m.Matches(text); got != (want != nil) {
		t.Fatalf("%#q matches %.200q: %v", standard, text, got)
	}
	if needed := (&Pattern{program: m.program}).Needed(); want != nil && !bytes.Contains(text[want[0]:want[1]], needed) {
		t.Fatalf("%#q matches %.200q, which lacks %q", standard, text, needed)
	}
	for _, limit := range []int{2, -1} {
		var got [][]int
		for match := range m.All(text, limit) {
			got = append(got, slices.Clone(match))
		}
		if want := standard.FindAllSubmatchIndex(text, limit); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%#q in %.200q is at each of %v, want %v", standard, text, got, want)
		}
	}
}

// Few letters make matches likely. K and s have a third case beyond ASCII.
var (
	characters = []string{
		"a", "a", "a", "b", "b", "ab", "abc", "A", "B", "k", "K", "\u212a", "s", "ſ", "1", "_", " ", "\n", "@", "`", "\x00",
		"é", "É", "€", "😀", "\ufffd", "\u0080", "\xff", "\x80", "\xc3", "\xa9", "\xe2\x82", "\xf0\x9f\x98", "\xed\xa0\x80",
	}
	atoms = []string{
		"a", "a", "b", "b", "ab", "abc", "aab", "A", "k", "s", "1", " ", "@", `\n`, "é", "€", "😀", `\x{fffd}`, `\x80`, "",
		".", ".", "(?s:.)", "[ab]", "[^a]", "[^ab]", "[^é]", `[^\x00]`, `[^\x7f]`, `[^\x80]`, "[a-é]", "[Aa]", `\w`, `\W`, `\d`, `\s`, `\S`, `\pL`,
		`[^\x00-\x7f]`, `[^\s\S]`, "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, `(?:[^a]|ab)`, `(?:a.|[b-é])`,
	}
	repeats = []string{"*", "*", "+", "+", "?", "?", "{0}", "{2}", "{2,}", "{0,2}", "{1,3}", "{9}"}
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(r, atoms...)
	}
	sub := func() string { return randomPattern(r, r.IntN(depth)) }
	switch r.IntN(8) {
	case 0:
		return pick(r, "(", "(?:") + sub() + "|" + sub() + pick(r, "", "|"+sub()) + ")"
	case 1:
		return pick(r, "(", "(", "(?i:") + sub() + ")"
	case 2, 3, 4:
		return pick(r, "(", "(?:", "(?:") + sub() + ")" + pick(r, repeats...) + pick(r, "", "", "?")
	}
	return sub() + sub() + sub()
}

func randomText(r *rand.Rand) (text []byte) {
	alphabet := characters[:1+r.IntN(len(characters))]
	for range r.IntN(1 << r.IntN(7)) {
		text = append(text, pick(r, alphabet...)...)
	}
	return text
}

func TestRandomPatternsMatchAsTheStandardDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	texts, handedOver := 0, 0
	for range 10_000 {
		m := mustCompile(t, pick(r, "", "", "", "(?i)", "^")+randomPattern(r, 1+r.IntN(5))+pick(r, "", "", "", "$"))
		for range 12 {
			compare(t, m, randomText(r))
			if texts++; m.gaveUp() {
				handedOver++
			}
		}
	}
	if handedOver > texts/5 {
		t.Errorf("%d of %d texts went to the standard regexp, and so tested nothing", handedOver, texts)
	}
}

const (
	accessLine = `10.20.194.39 - - [01/Mar/2026:19:10:21 +0000] "GET /products/17752?ref=136001 HTTP/1.1" 304 45673 "https://example.com/search" "curl/8.14.1"`
	url        = "https://shop.example.com/garden/item/87147?utm_source=feed"
)

var ordinary = []struct{ name, pattern, text string }{
	{"fields", `^(\S+) \S+ \S+ \[[^\]]+\] "[^"]*" (\d{3}) (\d+|-) "[^"]*" "[^"]*"$`, accessLine},
	{"escapes", `^(\S+) \S+ \S+ \[([^\]]+)\] "((?:[^"\\]|\\.)*)" (\d+) (\d+) "((?:\\.|[^"\\])*)"`, accessLine},
	{"lazy", `^(.*?) .*?\[(.*?)\] "(.*?)" (.*?) (.*?) "(.*?)" "(.*?)"$`, accessLine},
	{"greedy", `^(.*) - (.*) \[(.*)\] "(.*)" (\d+) (\d+) "(.*)" "(.*)"$`, accessLine},
	{"address", `\b(?:\d{1,3}\.){3}\d{1,3}\b`, accessLine},
	{"words", `(?i)error|warning|fatal|timeout`, accessLine},
	{"mail", `([\w.]+)@(\w+)\.com`, accessLine + " ann@example.com"},
	{"letters", `\pL+`, "Grüße aus Köln, привет из Москвы"},
	{"prefix", `utm_source=(\w+)`, url},
	{"rare", `/(toys|garden)/item/[0-9]*77[0-9]*\?`, url},
	{"digits", `[0-9]+`, "User.80658@Example25.com"},
}

func TestOrdinaryPatternsAllocateNothing(t *testing.T) {
	for _, o := range ordinary {
		m, text := mustCompile(t, o.pattern), []byte(o.text)
		compare(t, m, text)
		allocations := testing.AllocsPerRun(200, func() {
			for range m.All(text, -1) {
			}
		})
		if allocations > 0 || m.gaveUp() {
			t.Errorf("%s: %v allocations; gave up: %v", o.name, allocations, m.gaveUp())
		}
	}
}

// Backtracking to the end would take most of these years, or a choice for each byte.
func TestHostileTextsGoToTheStandard(t *testing.T) {
	many := strings.Repeat("a", 2*maxChoices)
	for _, c := range []struct{ pattern, text string }{
		{`(a*)*b`, many + "cb"},
		{`(a+)+b`, many + "cb"},
		{`(a|aa)+$`, many[:100] + "b"},
		{`(a|aa)+$`, many + "b"},
		{`.*.*.*x\d`, many + "x"},
		{`.*?.*?.*?x\d`, many + "x"},
		{`(a?){40}a{40}`, many[:40]},
		{`\Ba*[bc]`, many},
		{`(a)*(a)`, many},
		{`b|(a+)+c`, "bbb" + many[:100] + "b"}, // after some matches were yielded
		{`a*b|a`, many[:500]},                  // only when all matches are wanted
		{`(ab?){1000}(cd?){1000}`, "ac"},
		{`^\x{d800}$`, "\ufffd"},
	} {
		m := mustCompile(t, c.pattern)
		if compare(t, m, []byte(c.text)); !m.gaveUp() || len(m.choices) > maxChoices {
			t.Errorf("%s: gave up: %v, with %d choices", c.pattern, m.gaveUp(), len(m.choices))
		}
	}
}

func TestALongLineIsMatchedInPlace(t *testing.T) {
	const words = 1 << 20
	text := bytes.Repeat([]byte("some_word "), words)
	for pattern, want := range map[string]int{`\w+`: words, `(\w+) `: words, `^(.*) (.*)$`: 1, `^(?:\w+ )*$`: 1, `.*?\d`: 0, `\w+\d`: 0} {
		m, got := mustCompile(t, pattern), 0
		for range m.All(text, -1) {
			got++
		}
		if got != want || m.gaveUp() || cap(m.choices) > 16 {
			t.Errorf("%s has %d matches, want %d; gave up: %v, with room for %d choices", pattern, got, want, m.gaveUp(), cap(m.choices))
		}
	}
}

func TestTheSieveFindsTheRareLiteral(t *testing.T) {
	m := mustCompile(t, `\d+/common/\d+!\d+/usual/`)
	for range 1000 {
		m.Matches([]byte("1/common/2/usual/"))
	}
	if !m.sieve.rejects([]byte("/common/usual/")) || !m.Matches([]byte("1/common/2!3/usual/")) {
		t.Errorf("the sieve is %+v", m.sieve)
	}
}

func TestTheLongestExactTextIsNeeded(t *testing.T) {
	for source, want := range map[string]string{`a\d+/items/(x|y)`: "/items/", `(?i)ab12-c`: "12-", `abc|abd|x`: "", `(abc)?d`: "d"} {
		if p, _ := Compile(source); string(p.Needed()) != want {
			t.Errorf("%#q needs %q, want %q", source, p.Needed(), want)
		}
	}
}

func FuzzMatching(f *testing.F) {
	for _, o := range ordinary {
		f.Add(o.pattern, []byte(o.text))
	}
	f.Add(`(?i)(?P<k>k+?)\b|[^é]{2,}$`, []byte("K\u212a \xc3é"))
	f.Add(`a(`, []byte{})
	f.Fuzz(func(t *testing.T, source string, text []byte) {
		p, err := Compile(source)
		standard, wantErr := regexp.Compile(source)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("%v, want %v", err, wantErr)
		} else if err != nil {
			return
		}
		if !slices.Equal(p.Names, standard.SubexpNames()) {
			t.Errorf("the names are %q", p.Names)
		}
		compare(t, p.NewMatcher(), text)
	})
}

func BenchmarkAll(b *testing.B) {
	for _, o := range ordinary {
		m, text := mustCompile(b, o.pattern), []byte(o.text)
		b.Run(o.name, func(b *testing.B) {
			for b.Loop() {
				for range m.All(text, -1) {
				}
			}
		})
		b.Run(o.name+"-standard", func(b *testing.B) {
			for b.Loop() {
				m.standard().FindAllSubmatchIndex(text, -1)
			}
		})
	}
}
