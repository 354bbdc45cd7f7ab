// Package hive spells partition folders, name=value, as Hive and Spark do.
package hive

import (
	"encoding/hex"
	"fmt"
	"path"
	"strings"
)

// null stands for a missing or empty value.
const null = "__HIVE_DEFAULT_PARTITION__"

// Escape makes text fit for one segment of a path.
func Escape(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7F || strings.IndexByte(`"#%'*/:=?[\]^{`, c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// Prefix returns how the names of a column's folders begin.
func Prefix(column string) string { return Escape(column) + "=" }

// Folder returns the name of the folder for one value of a column.
func Folder(column, value string) string {
	if value == "" {
		value = null
	}
	return Prefix(column) + Escape(value)
}

// IsFolder reports whether name is that of a partition folder.
func IsFolder(name string) bool { return strings.IndexByte(name, '=') > 0 }

// Ancestors returns the folders of which dir is a partition, nearest first and
// ending with the table's root. It is empty unless dir is a partition folder.
func Ancestors(dir string) []string {
	var ancestors []string
	for IsFolder(path.Base(dir)) && path.Dir(dir) != "/" {
		dir = path.Dir(dir)
		ancestors = append(ancestors, dir)
	}
	return ancestors
}

// Parse undoes [Folder]. A % that starts no escape stands for itself.
func Parse(name string) (column, value string, ok bool) {
	column, value, _ = strings.Cut(name, "=")
	if value == null {
		value = ""
	}
	return unescape(column), unescape(value), IsFolder(name)
}

func unescape(text string) string {
	var plain []byte
	for i := 0; i < len(text); i++ {
		if code, err := hex.DecodeString(text[i+1 : min(i+3, len(text))]); text[i] == '%' && err == nil && len(code) == 1 {
			plain, i = append(plain, code[0]), i+2
		} else {
			plain = append(plain, text[i])
		}
	}
	return string(plain)
}
