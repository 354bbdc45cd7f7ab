package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rddbatch/rddbatch/internal/suggest"
)

// A Node is a value in a job file. The zero Node is one that is not there: it is
// empty text, an empty list and an empty mapping.
type Node struct {
	file *file
	yaml *yaml.Node
}

// Given reports whether the file has the value.
func (n Node) Given() bool { return n.yaml != nil }

// IsMapping reports whether n has keys.
func (n Node) IsMapping() bool { return n.Given() && n.yaml.Kind == yaml.MappingNode }

func (n Node) isBlank() bool {
	return !n.Given() || n.yaml.Kind == yaml.ScalarNode && n.yaml.Style == 0 && n.yaml.Value == ""
}

// Text returns a single value.
func (n Node) Text() string {
	if !n.Given() {
		return ""
	}
	if n.yaml.Kind != yaml.ScalarNode {
		n.Fail("a single value belongs here; if this is one, %s", quotingHint)
	}
	return n.yaml.Value
}

// Is reports whether n is the given word, in any letter case.
func (n Node) Is(word string) bool { return strings.EqualFold(word, n.Text()) }

// Expression returns a single value as SQL, in which single quotes make text.
func (n Node) Expression() string {
	n.Text()
	return n.source()
}

func (n Node) source() string {
	if n.yaml.Style == yaml.SingleQuotedStyle {
		return "'" + strings.ReplaceAll(n.yaml.Value, "'", "''") + "'"
	}
	return n.yaml.Value
}

// Bool returns a yes or no, or fallback if n is not there.
func (n Node) Bool(fallback bool) bool {
	if !n.Given() {
		return fallback
	}
	switch strings.ToLower(n.Text()) {
	case "true", "yes":
		return true
	case "false", "no":
		return false
	}
	n.Fail("write true or false here")
	return false
}

// Count returns text, which n has given, as a number that is not below least.
func (n Node) Count(text string, least int64) int64 {
	count, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil || count < least {
		n.Fail("a whole number from %d up belongs here", least)
	}
	return count
}

// OneOf returns the place of n among the choices, in any letter case.
func (n Node) OneOf(what string, choices ...string) int {
	i := slices.IndexFunc(choices, n.Is)
	if i < 0 {
		n.Fail("unknown %s %q%s", what, n.Text(), cmp.Or(suggest.Hint(n.Text(), choices), "; choose from "+strings.Join(choices, ", ")))
	}
	return i
}

// List returns the items of a list. Anything else is a list of itself.
func (n Node) List() []Node {
	if n.isBlank() {
		return nil
	} else if n.yaml.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	items := make([]Node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.file.node(item)
	}
	return items
}

// An Entry is a key and its value.
type Entry struct {
	Key, Value Node
}

// Entries returns those of a mapping, in order.
func (n Node) Entries() []Entry {
	if n.isBlank() {
		return nil
	} else if !n.IsMapping() {
		n.Fail("keys and values belong here, as in {name: value}")
	}
	var entries []Entry
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		entries = append(entries, Entry{n.file.node(pair[0]), n.file.node(pair[1])})
	}
	return entries
}

// Fields is a mapping whose keys are all known.
type Fields struct {
	Node
	entries map[string]Entry
}

// Fields returns a mapping that may have only the given keys.
func (n Node) Fields(known ...string) Fields {
	f := Fields{n, map[string]Entry{}}
	for _, entry := range n.Entries() {
		f.entries[known[entry.Key.OneOf("key", known...)]] = entry
	}
	return f
}

// Get returns the value of a key, which may not be there.
func (f Fields) Get(key string) Node { return f.entries[key].Value }

// Key returns the key itself, to point at.
func (f Fields) Key(key string) Node { return f.entries[key].Key }

// Need returns the value of a key that must be there.
func (f Fields) Need(key string) Node {
	if f.Get(key).isBlank() {
		cmp.Or(f.Key(key), f.Node).Fail("%q needs a value here", key)
	}
	return f.Get(key)
}
