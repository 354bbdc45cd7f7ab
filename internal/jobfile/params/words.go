package params

import (
	"errors"
	"fmt"
	"strings"
)

// Words cuts a command into words by a shell's quotes and backslashes, and fills
// in the parameters. A value is never cut, and no character in it is special.
// As in an expression, $${ stands for ${.
func (vs Values) Words(command string) ([]string, error) {
	w := wordCutter{rest: command}
	for w.rest != "" {
		var err error
		if rest, escaped := strings.CutPrefix(w.rest, "$${"); escaped {
			w.add("${")
			w.rest = rest
		} else if strings.HasPrefix(w.rest, "${") {
			err = w.takeParameter(vs)
		} else {
			err = w.takeCharacter()
		}
		if err != nil {
			return nil, err
		}
	}
	if w.quote != 0 {
		return nil, fmt.Errorf("a %c is not closed", w.quote)
	} else if w.endWord(); len(w.words) == 0 {
		return nil, errors.New("the command is empty")
	}
	return w.words, nil
}

type wordCutter struct {
	rest  string
	quote byte   // the one that is open, if any
	word  []byte // nil between words
	words []string
}

func (w *wordCutter) add(text string) {
	if w.word == nil {
		w.word = []byte{}
	}
	w.word = append(w.word, text...)
}

func (w *wordCutter) endWord() {
	if w.word != nil {
		w.words, w.word = append(w.words, string(w.word)), nil
	}
}

func (w *wordCutter) takeParameter(vs Values) error {
	inside, rest, closed := strings.Cut(w.rest[len("${"):], "}")
	if !closed {
		return errors.New("a ${ is not closed")
	}
	value, err := vs.Param(inside)
	w.add(value.Text)
	w.rest = rest
	return err
}

func (w *wordCutter) takeCharacter() error {
	c := w.rest[:1]
	switch w.rest = w.rest[1:]; {
	case w.quote != 0 && c[0] == w.quote:
		w.quote = 0
	case c == `\` && w.rest != "" && (w.quote == 0 || w.quote == '"' && strings.ContainsAny(w.rest[:1], "\"\\$`\n")):
		if w.rest[0] != '\n' {
			w.add(w.rest[:1])
		}
		w.rest = w.rest[1:]
	case w.quote != 0:
		w.add(c)
	case c == `'` || c == `"`:
		w.quote = c[0]
		w.add("")
	case strings.ContainsAny(c, " \t\r\n"):
		w.endWord()
	case strings.ContainsAny(c, "|&;<>`"):
		return fmt.Errorf("no shell runs the command, so %s means nothing; quote it, or write sh -c '...'", c)
	default:
		w.add(c)
	}
	return nil
}
