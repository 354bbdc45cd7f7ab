package process

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
)

// Find returns the path of a program. Its error says what to do, and does not
// repeat the name.
func Find(name string) (string, error) {
	path, err := exec.LookPath(name)
	switch err = errors.Unwrap(err); {
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w; make it executable with chmod +x", err)
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("%w; check its name, or give its full path, since cron's PATH is short", err)
	}
	return path, err
}

// The statuses with which sh and env give up on a script.
const syntaxError, notFound = 2, 127

// advice names the usual mistake, if any, that would explain why a command failed.
// None of them is sure to make it fail, so they are looked for only afterwards.
func (r *run) advice(status int) string {
	if status > 0 && slices.ContainsFunc(r.Args, func(word string) bool { return word == "|" || word == ">" || word == "&&" }) {
		return " (a command passes through no shell, so write sh -c '...')"
	}
	if status != syntaxError && status != notFound && r.outcome.trouble == "" {
		return ""
	}
	switch line := firstLine(r.path); {
	case bytes.IndexByte(line, 0) >= 0, len(line) == 0: // not a script
	case bytes.HasSuffix(line, []byte("\r\n")):
		return " (its lines end in CRLF, so convert it with dos2unix)"
	case !bytes.HasPrefix(line, []byte("#!")):
		return " (it has no #! line, so sh ran it; name its interpreter there)"
	}
	return ""
}

// firstLine returns the start of a file, up to and with its first line feed.
func firstLine(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // what came before an error will do
	return line
}
