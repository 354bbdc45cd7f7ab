package jobfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rddbatch/rddbatch/rdd"
)

func referencePage(t *testing.T) string {
	page, err := os.ReadFile("../../docs/job-files.md")
	check(t, err)
	return string(page)
}

// A block of YAML on the page is a job, and the next is its text or its error.
// Any other is the file whose name ends the line before it.
func TestTheReferencePagesExamples(t *testing.T) {
	var script strings.Builder
	blocks := regexp.MustCompile("(?s)(?:`([\\w.]+)`:\n\n)?```(\\w+)\n(.*?)```").FindAllStringSubmatch(referencePage(t), -1)
	for i, block := range blocks {
		name, language, body := block[1], block[2], block[3]
		heading := map[string]string{"text": "prints", "error": "fails"}[language]
		if language == "yaml" {
			heading = "run " + strings.Join(regexp.MustCompile(`\b\w+=\S+`).FindAllString(body, -1), " ")
			if next := blocks[i+1][2]; next != "text" && next != "error" {
				t.Errorf("the page does not say what comes of\n%s", body)
			}
		} else if heading == "" {
			heading = "file " + name
		}
		fmt.Fprintf(&script, "-- %s\n%s", heading, body)
	}
	if len(blocks) == 0 {
		t.Fatal("the page has no examples")
	}
	t.Chdir(t.TempDir())
	playScript(t, script.String())
}

type schemaNode struct {
	Properties, Definitions map[string]schemaNode
	Enum                    []string
}

// choicesAt returns what the loader says it would take in the place of a job's %s.
func choicesAt(t *testing.T, job string) []string {
	_, err := tryJob(t, rdd.Config{}, true, fmt.Sprintf(job, "zzzzzzzzzzzz"))
	found := regexp.MustCompile(`(?:choose from|are) ([\w, ]+)`).FindStringSubmatch(fmt.Sprint(err))
	if found == nil {
		t.Fatalf("%s: %v", job, err)
	}
	return slices.Sorted(slices.Values(strings.Split(found[1], ", ")))
}

func TestTheSchemaAndThePageHaveTheLoadersKeys(t *testing.T) {
	text, err := os.ReadFile("../../docs/job.schema.json")
	check(t, err)
	var schema schemaNode
	check(t, json.Unmarshal(text, &schema))
	page, of := referencePage(t), schema.Definitions
	compare := func(node schemaNode, want []string) {
		got := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(node.Enum), maps.Keys(node.Properties))))
		if !slices.Equal(got, want) {
			t.Errorf("the schema has %v, and the loader %v", got, want)
		}
		for _, key := range want {
			if !regexp.MustCompile("[`{ ]" + key + "[`:]").MatchString(page) {
				t.Errorf("the page does not have %s", key)
			}
		}
	}

	t.Chdir(t.TempDir())
	writeFile(t, "a.csv", "a\n1\n")
	const rest = "from: a.csv\nto: '-'\n"
	for job, node := range map[string]schemaNode{
		"%s: 1":                                          schema,
		"from: {%s: 1}":                                  of["input"],
		"from: {kafka: a, %s: 1}":                        of["kafka"],
		"from: {database: a, %s: 1}":                     of["database"],
		"from: {path: a.csv, format: %s}":                of["format"],
		"from: a.csv\nto: {%s: 1}":                       of["output"],
		"from: a.csv\nto: {path: b, mode: %s}":           of["output"].Properties["mode"],
		rest + "params: {p: {%s: 1}}":                    of["param"],
		rest + "params: {p: %s}":                         of["paramType"],
		rest + "bad_rows: {%s: 1}":                       of["badRows"],
		rest + "steps: [keep_last: {%s: 1}]":             of["keep"],
		rest + "steps: [window: {%s: 1}]":                of["window"],
		rest + "steps: [sessionize: {%s: 1}]":            of["sessionize"],
		rest + "steps: [{join: a.csv, by: a, kind: %s}]": of["step"].Properties["kind"],
	} {
		compare(node, slices.DeleteFunc(choicesAt(t, job), func(key string) bool {
			return job == "from: {%s: 1}" && slices.Contains(feedKeys(), key)
		}))
	}
	var stepKeys []string
	for _, kind := range stepKinds() {
		stepKeys = append(append(stepKeys, kind.name), kind.companions...)
	}
	slices.Sort(stepKeys)
	compare(of["step"], slices.Compact(stepKeys))
}
