package expr

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/rddbatch/rddbatch/internal/column"
)

// A step leads into a JSON object by a key, or into an array by a place.
type step struct {
	key           string
	place         int // from 0, or back from -1
	named, placed bool
}

// parsePath reads "$.a[0]", the pointer "/a/0", or else one key.
func (c *call) parsePath(e *Expr) (path []step) {
	if e.Type.Kind == column.Int {
		return []step{{place: int(c.setting(e, "a place in JSON").Ints[0]), placed: true}}
	}
	text := c.textSetting(e, "a JSON path")
	if pointer, ok := strings.CutPrefix(text, "/"); ok {
		for key := range strings.SplitSeq(pointer, "/") {
			place, err := strconv.ParseUint(key, 10, 31)
			path = append(path, step{strings.NewReplacer("~1", "/", "~0", "~").Replace(key), int(place), true, err == nil})
		}
		return path
	}
	rest, ok := strings.CutPrefix(text, "$")
	if !ok && text != "" {
		return []step{{key: text, named: true}}
	}
	for next := regexp.MustCompile(`^(?:\."([^"]*)"|\.([^.\["*][^.\[]*)|\[(?:#?(-\d{1,9})|(\d{1,9}))\])`); rest != ""; {
		match := next.FindStringSubmatch(rest)
		if match == nil {
			e.span.Fail("cannot read the JSON path from %q on; it has the form $.name[0], with no wildcards", rest)
		}
		place, err := strconv.Atoi(match[3] + match[4])
		path, rest = append(path, step{match[1] + match[2], place, err != nil, err == nil}), rest[len(match[0]):]
	}
	return path
}

// follow returns the member of a valid JSON value that the step leads to, or nil.
func (s step) follow(d *jx.Decoder, value []byte) (member []byte) {
	d.ResetBytes(value)
	switch kind := d.Next(); {
	case kind == jx.Object && s.named:
		for members, _ := d.ObjIter(); members.Next(); {
			found := string(members.Key()) == s.key
			if member = rawValue(d); found {
				return member
			}
		}
	case kind == jx.Array && s.placed:
		if s.place < 0 {
			s.place += countElements(d)
			d.ResetBytes(value)
		}
		for elements, _ := d.ArrIter(); elements.Next(); s.place-- {
			if member = rawValue(d); s.place == 0 {
				return member
			}
		}
	}
	return nil
}

func rawValue(d *jx.Decoder) []byte {
	d.Next() // passes white space
	raw, _ := d.Raw()
	return raw
}

func countElements(d *jx.Decoder) (count int) {
	for elements, _ := d.ArrIter(); elements.Next() && d.Skip() == nil; {
		count++
	}
	return count
}

// jsonMember follows a path. In undeclared JSON a null is SQL's, as it is when the field is declared.
func (c *call) jsonMember(e, key *Expr) *Expr {
	if key.Type.Kind == column.Int {
		declared(e, "indexed, since a list counts from 1 and json from 0", "list<string> or json")
	}
	path := c.parsePath(key)
	return c.total(e.Type, func(n *node) {
		n.writeText(func(dst []byte, i int) []byte {
			value := n.in[0].Bytes(i)
			for _, s := range path {
				value = s.follow(&n.decoder, value)
			}
			if value == nil || e.Type.Undeclared && string(value) == "null" {
				n.out.SetNull(i)
			}
			return append(dst, value...)
		})
	}, e)
}

// jsonArrayLength is null for anything but an array.
func (c *call) jsonArrayLength(e *Expr) *Expr {
	return c.total(intType, func(n *node) {
		n.eachRow(func(i int) {
			if n.decoder.ResetBytes(n.in[0].Bytes(i)); n.decoder.Next() == jx.Array {
				n.out.Ints[i] = int64(countElements(&n.decoder))
			} else {
				n.out.SetNull(i)
			}
		})
	}, e)
}
