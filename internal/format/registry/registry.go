// Package registry knows the tabular formats by their names, their suffixes and
// their first bytes. A [Kind] makes a [tabular.Format] from the options that a user
// gave, so a new format is one more entry here.
package registry

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rddbatch/rddbatch/internal/format/avro"
	"github.com/rddbatch/rddbatch/internal/format/compress"
	"github.com/rddbatch/rddbatch/internal/format/csv"
	"github.com/rddbatch/rddbatch/internal/format/jsonl"
	"github.com/rddbatch/rddbatch/internal/format/parquet"
	"github.com/rddbatch/rddbatch/internal/format/sequence/pairs"
	"github.com/rddbatch/rddbatch/internal/format/tabular"
	"github.com/rddbatch/rddbatch/internal/format/textual"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

// Options are those of all formats. Each takes the ones that apply to it.
type Options struct {
	csv.Options
	Records     string
	Compression string
}

// A Kind is one format.
type Kind struct {
	Name string

	// Suffixes are those of its files. The first is the one that we write.
	Suffixes []string

	// Typed formats state their columns' types, and compress inside their files.
	Typed bool

	// Columnar formats store each column by itself, and are quick to decode.
	Columnar bool

	// Schemaless formats let each row have its own fields.
	Schemaless bool

	New func(Options) (tabular.Format, error)
}

// Text is the format of files whose suffix says nothing.
var Text = &Kind{Name: "text", Suffixes: []string{"", ".txt"}, New: func(o Options) (tabular.Format, error) {
	return textual.Lines{Zone: o.Spelling.Zone}, nil
}}

var kinds = []*Kind{
	Text,
	{Name: "csv", Suffixes: []string{".csv"}, New: func(o Options) (tabular.Format, error) { return csv.New(o.Options) }},
	{Name: "tsv", Suffixes: []string{".tsv", ".tab"}, New: func(o Options) (tabular.Format, error) {
		o.Tabs = true
		return csv.New(o.Options)
	}},
	{Name: "jsonl", Suffixes: []string{".jsonl", ".ndjson"}, Schemaless: true, New: func(o Options) (tabular.Format, error) {
		return jsonl.New(jsonl.Options{Encoding: o.Encoding, Spelling: o.Spelling})
	}},
	{Name: "json", Suffixes: []string{".json"}, Schemaless: true, New: func(o Options) (tabular.Format, error) {
		return jsonl.New(jsonl.Options{Document: true, Records: o.Records, Encoding: o.Encoding, Spelling: o.Spelling})
	}},
	{Name: "parquet", Suffixes: []string{".parquet", ".pq"}, Typed: true, Columnar: true, New: func(o Options) (tabular.Format, error) {
		return parquet.New(parquet.Options{Compression: o.Compression, Zone: o.Spelling.Zone})
	}},
	{Name: "avro", Suffixes: []string{".avro"}, Typed: true, New: func(o Options) (tabular.Format, error) {
		return avro.New(avro.Options{Compression: o.Compression, Zone: o.Spelling.Zone})
	}},
	{Name: "sequence", Suffixes: []string{".seq"}, Typed: true, New: func(o Options) (tabular.Format, error) {
		codec, err := compress.ByName(o.Compression)
		return pairs.Format{Codec: codec, Spelling: o.Spelling}, err
	}},
}

// ByName returns the format with the given name, in any letter case.
func ByName(name string) (*Kind, error) {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		if names[i] = kind.Name; strings.EqualFold(name, kind.Name) {
			return kind, nil
		}
	}
	hint := cmp.Or(suggest.Hint(name, names), "; the formats are "+strings.Join(names, ", "))
	return nil, fmt.Errorf("unknown format %q%s", name, hint)
}

// BySuffix returns the format that a file's name calls for, past any suffix of
// compression, or nil.
func BySuffix(name string) *Kind {
	if compress.BySuffix(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	suffix := strings.ToLower(path.Ext(name))
	for _, kind := range kinds {
		if suffix != "" && slices.Contains(kind.Suffixes, suffix) {
			return kind
		}
	}
	return nil
}
