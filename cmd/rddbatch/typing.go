package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rddbatch/rddbatch/internal/report"
	"github.com/rddbatch/rddbatch/internal/suggest"
)

const many = math.MaxInt

// arguments checks how many arguments a command has.
func arguments(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		usage := command.Root().Name() + " " + command.Use
		if len(args) < least {
			return fmt.Errorf("too few arguments; write %s", usage)
		} else if len(args) > most {
			return fmt.Errorf("too many arguments; write %s, and put a glob in quotes", usage)
		}
		return nil
	}
}

// rewordFlagError keeps Go's own parsers out of the message about a flag's value.
func rewordFlagError(_ *cobra.Command, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("--%s cannot be %q: %w", invalid.GetFlag().Name, invalid.GetValue(), plainValueError(invalid.Unwrap()))
}

func plainValueError(err error) error {
	failed, ok := errors.AsType[*strconv.NumError](err)
	if !ok {
		return err
	} else if failed.Func == "ParseBool" {
		return errors.New("it takes true or false")
	}
	return errors.New("it takes a whole number")
}

// jobFileHint returns a line for one who has left out the word run, or "".
func jobFileHint(args []string) string {
	if len(args) > 0 && (path.Ext(args[0]) == ".yaml" || path.Ext(args[0]) == ".yml") {
		return "Did you mean 'rddbatch run " + report.PrintableLine(args[0]) + "'?\n"
	}
	return ""
}

// flagHint returns a line that names the flag which a mistyped one most likely
// meant, or "".
func flagHint(command *cobra.Command, err error) string {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return ""
	}
	// With one dash, -memory is taken for a row of letters.
	if name := nearestFlag(command, cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName())); name != "" {
		return "Did you mean --" + name + "?\n"
	}
	return ""
}

// nearestFlag also knows a flag by the start of its name.
func nearestFlag(command *cobra.Command, typed string) string {
	typed, _, _ = strings.Cut(typed, "=")
	var names []string
	var started string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if names = append(names, flag.Name); len(typed) >= 3 && strings.HasPrefix(flag.Name, typed) {
			started = cmp.Or(started, flag.Name)
		}
	})
	return cmp.Or(suggest.Nearest(typed, names), started)
}
