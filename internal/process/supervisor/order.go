package supervisor

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// An Order says what to run.
type Order struct {
	Path, Dir string
	Args, Env []string
}

// Send writes an order to a lifeline, as a text that holds two counts and further texts.
func (o Order) Send(lifeline io.Writer) error {
	body := fmt.Appendln(nil, len(o.Args), len(o.Env))
	for _, text := range slices.Concat([]string{o.Path, o.Dir}, o.Args, o.Env) {
		body = appendText(body, text)
	}
	_, err := lifeline.Write(appendText(nil, string(body)))
	return err
}

func readOrder(lifeline io.Reader) (Order, error) {
	text, err := readText(lifeline)
	if err != nil {
		return Order{}, err
	}
	body := bytes.NewBufferString(text)
	var args, variables int
	if _, err := fmt.Fscanln(body, &args, &variables); err != nil {
		return Order{}, err
	}
	texts := make([]string, 2+args+variables)
	for i := range texts {
		if texts[i], err = readText(body); err != nil {
			return Order{}, err
		}
	}
	return Order{Path: texts[0], Dir: texts[1], Args: texts[2 : 2+args], Env: texts[2+args:]}, nil
}

// appendText puts a line with its length before a text.
func appendText(dst []byte, text string) []byte { return append(fmt.Appendln(dst, len(text)), text...) }

func readText(r io.Reader) (string, error) {
	var length int
	if _, err := fmt.Fscanln(r, &length); err != nil {
		return "", err
	}
	text := make([]byte, length)
	_, err := io.ReadFull(r, text)
	return string(text), err
}
