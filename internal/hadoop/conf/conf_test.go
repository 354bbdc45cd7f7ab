package conf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeAll(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const coreSite = `<?xml version="1.0" encoding="ISO-8859-1"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name> padded </name><value>
    a, b ,,c
  </value></property>
  <property><name>latin</name><value>caf` + "\xe9" + `</value></property>
  <property><name>fixed</name><value>core</value><final>true</final></property>
  <property><name>later</name><value>core</value></property>
  <property><name>kept</name><value>core</value></property>
  <property><name>included</name><value>before</value></property>
  <xi:include href="more/extra.xml"/>
  <xi:include href="none.xml"><xi:fallback><property name="fallback" value="used"/></xi:fallback></xi:include>
</configuration>`

func TestLoad(t *testing.T) {
	home := writeAll(t, map[string]string{
		"etc/hadoop/core-site.xml":  coreSite,
		"etc/hadoop/more/extra.xml": `<configuration><property name="included" value="after"/></configuration>`,
		"etc/hadoop/yarn-site.xml": `<configuration><property name="fixed" value="yarn"/><property name="later" value="yarn"/>
			<property><name>kept</name><value/></property></configuration>`,
	})
	t.Setenv("HADOOP_CONF_DIR", "")
	t.Setenv("HADOOP_HOME", home)
	config, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"latin": "café", "fixed": "core", "later": "yarn", "kept": "core", "included": "after", "fallback": "used", "unset": ""} {
		if got := config.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got := config.List("padded"); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("padded is %q", got)
	}
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	if config, err := Load(); err != nil || len(config) != 0 {
		t.Errorf("an empty HADOOP_CONF_DIR gave %v, %v", config, err)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("SET", "set")
	t.Setenv("EMPTY", "")
	config := Config{"a": "1", "b1": "${a}2", "self": "x${self}", "ping": "${pong}", "pong": "${ping}"}
	for value, want := range map[string]string{
		"${a}/${b1}": "1/12", "${b${a}}": "12", "${unset}${a}": "${unset}${a}", "$a ${} ${a": "$a ${} ${a",
		"${self}": "${self}", "${ping}": "${ping}",
		"${env.SET}": "set", "${env.SET:-d}": "set", "${env.EMPTY:-d}": "d", "${env.EMPTY-d}": "",
		"${env.NO_SUCH-d}": "d", "${env.NO_SUCH}": "${env.NO_SUCH}",
	} {
		if got := config.Expand(value); got != want {
			t.Errorf("%s expands to %q, want %q", value, got, want)
		}
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "no <configuration>",
		"<configuration>\n<property>": "line 2",
		`<configuration><include href="bad.xml"/></configuration>`:  "includes itself",
		`<configuration><include href="none.xml"/></configuration>`: "none.xml",
	} {
		file := filepath.Join(writeAll(t, map[string]string{"bad.xml": text}), "bad.xml")
		if _, err := ReadFile(file); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file) {
			t.Errorf("%q: got %v, want the file and %q", text, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	f.Add("${a}${b${a}}${env.X:-y}")
	f.Fuzz(func(t *testing.T, value string) {
		got := Config{"a": value, "b": "${a}"}.Expand(value)
		if !strings.Contains(value, "${") && got != value {
			t.Errorf("%q, which has no variable, became %q", value, got)
		}
	})
}
