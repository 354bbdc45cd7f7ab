package logline

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rddbatch/rddbatch/internal/column"
	"github.com/rddbatch/rddbatch/internal/column/spelling"
)

const accessLine = `10.0.0.1 - ann [01/Mar/2026:15:04:05 -0130] "GET /a?b=c HTTP/1.1" 200 512 "http://r/" "Fox (X; y)"`

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func newParser(t testing.TB, source string, o Options) *Parser {
	pattern, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	var types []*column.Type
	for _, field := range pattern.Fields {
		types = append(types, field.Type)
	}
	return pattern.NewParser(types, o)
}

// parsed returns the fields of a line with bars between them, or its failure.
func parsed(p *Parser, line string) string {
	lines := column.NewVector(text)
	lines.AppendBytes([]byte(accessLine))
	lines.AppendBytes([]byte(line))
	values, failures := p.Parse(lines)
	if n := len(failures); n > 0 && failures[n-1].Row == 1 {
		return "! " + failures[n-1].Err.Error()
	}
	fields := make([]string, len(values))
	for i, v := range values {
		if fields[i] = "~"; !v.IsNull(1) {
			fields[i] = string(spelling.NewPrinter(nil).Append(nil, v, 1))
		}
	}
	return strings.Join(fields, "|")
}

var examples = []struct{ pattern, line, want string }{
	{"combined_log", accessLine, "10.0.0.1|~|ann|2026-03-01 16:34:05+00|GET|/a?b=c|HTTP/1.1|200|512|http://r/|Fox (X; y)"},
	{"combined_log", `::1 id a b [29/Feb/2024:00:00:00 +0000] "GET /a \"b\\" 304 - "-" "\"" "more" 7`, `::1|id|a b|2024-02-29 00:00:00+00|GET|/a \"b\\|~|304|~|~|\"`},
	{"combined_log", `h - - [01/Jan/2026:00:00:00 +0000] "\x16\x03 x" 400 0 "" "-"`, "h|~|~|2026-01-01 00:00:00+00|~|~|~|400|0||~"},
	{"combined_log", `h - - [01/Jan/2026:00:00:00 +0000] "-" 408 0`, "! the line does not match combined_log"},
	{"common_log", `h - - [01/Jan/2026:00:00:00 +0000] "-" 408 0`, "h|~|~|2026-01-01 00:00:00+00|~|~|~|408|0|~|~"},
	{"common_log", `h - - [29/Feb/2026:00:00:00 +0000] "-" 408 0`, `is not a valid time`},
	{"common_log", `h - - [01/Jan/2026:00:00:00 +0000] "-" 408 0x`, "! the line does not match common_log"},
	{"common_log", "", "! the line does not match common_log"},
	{"syslog", "Dec 31 23:59:58 web1 sshd[42]: no: way", "2025-12-31 23:59:58+00|web1|sshd|42|~|no: way"},
	{"syslog", "<13>Jan  2 03:04:05 web1 last message repeated", "2026-01-02 03:04:05+00|web1|~|~|13|last message repeated"},
	{"syslog", "2026-03-01T12:00:00.25+01:00 db kernel: [1.5] up", "2026-03-01 11:00:00.25+00|db|kernel|~|~|[1.5] up"},
	{"syslog", `<165>1 2026-03-01T12:00:00Z db app w1 ID7 [a b="]\""][c] hello`, "2026-03-01 12:00:00+00|db|app|~|165|hello"},
	{"syslog", "<1>1 - - - 7 - -", "~|~|~|7|1|"},
	{"syslog", "Marching 1:2 on and on and on", "! the line does not match syslog"},
	{`^(?P<a>x{2})(-)(?<b>y)?$`, "xx-", "xx|~"},
}

func TestExamples(t *testing.T) {
	for _, e := range examples {
		got := parsed(newParser(t, e.pattern, Options{Near: newYear}), e.line)
		if got != e.want && (!strings.HasPrefix(got, "!") || !strings.HasSuffix(got, e.want)) {
			t.Errorf("%s\n got %s\nwant %s", e.line, got, e.want)
		}
	}
}

func TestAYearIsNeverGuessed(t *testing.T) {
	if got := parsed(newParser(t, "syslog", Options{}), "Dec 31 23:59:58 web1 cron: x"); !strings.Contains(got, "has no year") {
		t.Error(got)
	}
}

// FuzzLogs holds the access log's matcher to a regular expression, and its times
// to package time. Syslog must only keep its fields inside the line.
func FuzzLogs(f *testing.F) {
	const quoted = `"((?:[^"\\]|\\.)*)"`
	reference := regexp.MustCompile(`(?s)^([^ ]+) [^ ]+ [^ ]+(?: [^ \[][^ ]*)* \[([^\]]+)\] ` + quoted + ` (\d+|-) (\d+|-) ` + quoted + ` ` + quoted + `(?: |$)`)
	for _, e := range examples {
		f.Add(e.line)
	}
	syslog := newParser(f, "syslog", Options{Near: newYear})
	f.Fuzz(func(t *testing.T, line string) {
		parsed(syslog, line)
		fields, want := make([]span, len(accessFields)), reference.FindStringSubmatchIndex(line)
		if matched := matchCombined([]byte(line), fields); matched != (want != nil) {
			t.Fatalf("matched: %v", matched)
		} else if !matched {
			return
		}
		for group, field := range map[int]int{1: client, 2: accessedAt, 4: status, 5: size, 6: referer, 7: userAgent} {
			if s := (span{want[2*group], want[2*group+1]}); s != fields[field] && (fields[field] != absent || line[s.start:s.end] != "-") {
				t.Errorf("%s is at %v, want %v", accessFields[field].Name, fields[field], s)
			}
		}
		const layout = "02/Jan/2006:15:04:05 -0700"
		spelled := line[want[4]:want[5]]
		micros, err := new(clock).accessTime([]byte(spelled))
		when, wantErr := time.Parse(layout, spelled)
		usual := wantErr == nil && when.Format(layout) == spelled && spelled[22:24] != "24"
		if err == nil && (wantErr != nil || micros != when.UnixMicro()) || err != nil && usual {
			t.Errorf("%s is %d, %v; want %v, %v", spelled, micros, err, when, wantErr)
		}
	})
}

func BenchmarkCombinedLog(b *testing.B) {
	parser, lines := newParser(b, "combined_log", Options{}), column.NewVector(text)
	for range column.BatchRows {
		lines.AppendBytes([]byte(accessLine))
	}
	b.SetBytes(int64(len(lines.Data)))
	for b.Loop() {
		parser.Parse(lines)
	}
}
