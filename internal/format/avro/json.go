package avro

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rddbatch/rddbatch/internal/format/sequence"
	"github.com/rddbatch/rddbatch/internal/format/typed"
	"github.com/rddbatch/rddbatch/source"
)

// WriteJSON writes a line for each record of a file in Avro's own JSON encoding,
// which names the branch of a union and leaves logical types aside.
func WriteJSON(ctx context.Context, w io.Writer, store source.Store, file source.File) error {
	blocks, err := openBlocks(ctx, store, file, 0, file.Size)
	if err != nil {
		return err
	}
	defer blocks.close()
	root, err := parseSchema(blocks.schema())
	if err != nil {
		return typed.InFile(store, file, err)
	}
	if root.name == "" { // it only wraps values that are no records
		root = root.children[0]
	}
	var s speller
	for blocks.next() {
		data, err := blocks.records()
		if err != nil {
			return err
		}
		s.start(data)
		for range blocks.rows {
			s.line = s.line[:0]
			if s.value(root, 0); s.err != nil {
				return blocks.inBlock(s.err)
			}
			if _, err := w.Write(append(s.line, '\n')); err != nil {
				return err
			}
		}
		if err := s.finish(); err != nil {
			return blocks.inBlock(err)
		}
	}
	return blocks.err
}

// A speller turns what a cursor reads into a line of JSON.
type speller struct {
	cursor
	line []byte
}

func (s *speller) add(text string) { s.line = append(s.line, text...) }

// quote escapes as Java's encoder does, which includes what takes two chars there.
func (s *speller) quote(text []byte) {
	s.add(`"`)
	for _, r := range string(text) {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			s.line = append(s.line, '\\', `"\bfnrt`[short])
		case r < ' ' || utf16.RuneLen(r) == 2:
			for _, char := range utf16.AppendRune(nil, r) {
				s.line = fmt.Appendf(s.line, `\u%04X`, char)
			}
		default:
			s.line = utf8.AppendRune(s.line, r)
		}
	}
	s.add(`"`)
}

func (s *speller) value(n *node, depth int) {
	if depth > 4*typed.MaxDepth || len(s.line) > maxBlock {
		s.fail(typed.Refusef("a record is too deep or too large"))
	}
	if s.err != nil {
		return
	}
	switch n.shape {
	case record:
		s.add("{")
		for i, field := range n.children {
			s.member(i, n.typ.Fields[i].Name, field, depth)
		}
		s.add("}")
	case array, pairs:
		s.collection(n, depth)
	case union, mixed:
		if i := s.choice(len(n.children)); i >= 0 && n.children[i].shape != nothing {
			s.add("{")
			s.member(0, n.children[i].name, n.children[i], depth)
			s.add("}")
		} else {
			s.add("null")
		}
	case recursion:
		s.value(n.children[0], depth+1)
	default:
		s.scalar(n)
	}
}

func (s *speller) member(i int, name string, n *node, depth int) {
	if i > 0 {
		s.add(",")
	}
	s.quote([]byte(name))
	s.add(":")
	s.value(n, depth+1)
}

func (s *speller) collection(n *node, depth int) {
	brackets, count := "[]", 0
	if n.shape == pairs {
		brackets = "{}"
	}
	s.add(brackets[:1])
	for items, _ := s.run(); items > 0; items, _ = s.run() {
		for ; items > 0 && s.err == nil; items, count = items-1, count+1 {
			if n.shape == pairs {
				s.member(count, string(s.take(s.long())), n.children[1], depth)
				continue
			}
			if count > 0 {
				s.add(",")
			}
			s.value(n.children[0], depth+1)
		}
	}
	s.add(brackets[1:])
}

func (s *speller) scalar(n *node) {
	var word [8]byte
	switch n.shape {
	case nothing:
		s.add("null")
	case boolean:
		s.line = strconv.AppendBool(s.line, s.long() != 0)
	case varint:
		s.line = strconv.AppendInt(s.line, s.long(), 10)
	case float:
		copy(word[:], s.take(4))
		s.float(float64(math.Float32frombits(binary.LittleEndian.Uint32(word[:]))), 32)
	case double:
		copy(word[:], s.take(8))
		s.float(math.Float64frombits(binary.LittleEndian.Uint64(word[:])), 64)
	case enum:
		if i := s.choice(len(n.symbols)); i >= 0 {
			s.quote(n.symbols[i])
		}
	case fixed:
		s.quote(fromLatin1(s.take(int64(n.size))))
	case counted:
		if text := s.take(s.long()); n.name == "string" {
			s.quote(text)
		} else {
			s.quote(fromLatin1(text))
		}
	}
}

func (s *speller) float(v float64, bitSize int) {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		s.quote(sequence.AppendJavaFloat(nil, v, bitSize))
	} else {
		s.line = sequence.AppendJavaFloat(s.line, v, bitSize)
	}
}

func fromLatin1(data []byte) (text []byte) {
	for _, b := range data {
		text = utf8.AppendRune(text, rune(b))
	}
	return text
}
