package conf

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An element is a property, an include, or a container of those.
type element struct {
	XMLName  xml.Name
	Children []element `xml:",any"`

	// A property's parts may be child elements or attributes.
	Name      string `xml:"name"`
	Value     string `xml:"value"`
	Final     string `xml:"final"`
	NameAttr  string `xml:"name,attr"`
	ValueAttr string `xml:"value,attr"`
	FinalAttr string `xml:"final,attr"`

	Href string `xml:"href,attr"`
}

// A loader folds files into one Config.
type loader struct {
	config Config
	final  map[string]bool
	open   []string // the chain of files being read
}

func newLoader() *loader {
	return &loader{config: Config{}, final: map[string]bool{}}
}

func (l *loader) readFile(file string) error {
	if slices.Contains(l.open, file) {
		return fmt.Errorf("%s includes itself", file)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	l.open = append(l.open, file)
	defer func() { l.open = l.open[:len(l.open)-1] }()

	root, err := parse(data)
	if err == nil {
		err = l.apply(root, filepath.Dir(file))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func parse(data []byte) (element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = toUTF8
	var root element
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		err = errors.New("no <configuration> element")
	}
	return root, err
}

func toUTF8(charset string, input io.Reader) (io.Reader, error) {
	if !slices.Contains([]string{"iso-8859-1", "latin1", "us-ascii", "ascii"}, strings.ToLower(charset)) {
		return nil, errors.New("only UTF-8, ASCII and ISO-8859-1 are supported")
	}
	data, err := io.ReadAll(input)
	var text bytes.Buffer
	for _, b := range data {
		text.WriteRune(rune(b))
	}
	return &text, err
}

func (l *loader) apply(e element, dir string) error {
	switch e.XMLName.Local {
	case "property":
		l.set(e)
	case "include":
		return l.include(e, dir)
	case "configuration", "fallback":
		for _, child := range e.Children {
			if err := l.apply(child, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// set records a property. As in Hadoop, an empty value overrides nothing.
func (l *loader) set(property element) {
	name := strings.TrimSpace(cmp.Or(property.Name, property.NameAttr))
	if value := cmp.Or(property.Value, property.ValueAttr); name != "" && value != "" && !l.final[name] {
		l.config[name] = value
	}
	if strings.TrimSpace(cmp.Or(property.Final, property.FinalAttr)) == "true" {
		l.final[name] = true
	}
}

func (l *loader) include(e element, dir string) error {
	file := strings.TrimPrefix(e.Href, "file:")
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	for _, child := range e.Children {
		if child.XMLName.Local == "fallback" && isMissing(file) {
			return l.apply(child, dir)
		}
	}
	return l.readFile(filepath.Clean(file))
}
