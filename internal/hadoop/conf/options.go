package conf

import (
	"errors"
	"maps"
	"slices"
	"strings"
)

// LoadWithOptions reads the site files, and over them the options -conf FILE,
// -fs URI and -D NAME=VALUE that args start with. It returns the other words.
func LoadWithOptions(args []string) (_ Config, rest []string, _ error) {
	site, err := Load()
	config, given := Config{}, Config{}
	maps.Copy(config, site)
	for ; len(args) > 0 && err == nil; args = args[1:] {
		option, value := args[0], ""
		if joined, ok := strings.CutPrefix(option, "-D"); ok && joined != "" {
			option, value = "-D", joined
		} else if len(args) > 1 && slices.Contains([]string{"-D", "-fs", "-conf"}, option) {
			value, args = args[1], args[1:]
		} else {
			break
		}
		switch option {
		case "-D":
			name, value, _ := strings.Cut(value, "=")
			given[name] = value
		case "-fs":
			given["fs.defaultFS"] = value
		case "-conf":
			var file Config
			file, err = ReadFile(value)
			maps.Copy(config, file)
		}
	}
	if err != nil {
		// The cause is flattened so that a missing file is not taken for a missing input.
		return nil, nil, errors.New("reading Hadoop's configuration: " + err.Error())
	}
	maps.Copy(config, given)
	return config, args, nil
}
