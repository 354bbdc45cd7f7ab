package rdd

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/rddbatch/rddbatch/internal/format/text"
	"github.com/rddbatch/rddbatch/internal/process"
)

// Pipe runs a program once for each partition. It gets the records as lines on
// its standard input, and the lines that it prints are the result.
//
// The arguments pass through no shell. An exit status other than 0 fails the
// task, with the end of the program's standard error. Nothing that the program
// starts outlives the task, even if this process is killed. To that end a copy
// of this executable watches over it, and never reaches main.
func Pipe(d *Dataset[string], name string, args ...string) *Dataset[string] {
	command := process.Command{Args: append([]string{name}, args...)}
	out := MapPartitions(d, func(t *Task, records iter.Seq[string], yield func(string) bool) error {
		ctx, cancel := context.WithCancel(t)
		p := &piping{input: make(chan []byte), output: make(chan []string)}
		go p.run(ctx, command)
		defer func() {
			cancel()
			for range p.output { // it is closed once the program is gone
			}
		}()
		counted := func(line string) bool {
			t.carved += int64(len(line)) + 1
			return yield(line)
		}
		if p.exchange(records, counted) && p.err != nil {
			return fmt.Errorf("%q: %w", command.Args, p.err)
		}
		return nil
	})
	out.vertex.Op, out.details = "Pipe", name
	return out
}

// piping connects a program to a task by channels, so that the operators before
// and after it all run on the task's goroutine.
type piping struct {
	input  chan []byte
	output chan []string
	err    error // set before output is closed
}

func (p *piping) run(ctx context.Context, command process.Command) {
	defer close(p.output)
	feed := func(stdin io.Writer) error {
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case chunk, more := <-p.input:
				if _, err := stdin.Write(chunk); err != nil || !more {
					return err
				}
			}
		}
	}
	p.err = command.Run(ctx, feed, func(stdout io.Reader) error {
		return text.Cut(ctx, stdout, text.Options{}, func(block *text.Block) bool {
			lines := make([]string, 0, len(block.Lines())/2)
			// The task's state is not for this goroutine, so the task counts the lines' bytes as it takes them.
			yieldLines(new(taskState), block, func(line string) bool {
				lines = append(lines, line)
				return true
			})
			p.output <- lines
			return true
		})
	})
}

// exchange feeds the program and yields its lines. It reports false if no more
// were wanted, and otherwise returns once the program has ended.
func (p *piping) exchange(records iter.Seq[string], yield func(string) bool) (wanted bool) {
	const chunkSize = 64 << 10
	wanted = true
	// offer yields lines until the chunk is taken, or else until the program ends.
	offer := func(input chan<- []byte, chunk []byte) (taken bool) {
		for wanted {
			select {
			case input <- chunk:
				return true
			case lines, more := <-p.output:
				if !more {
					return false
				}
				wanted = !slices.ContainsFunc(lines, func(line string) bool { return !yield(line) })
			}
		}
		return false
	}
	var chunk []byte
	for record := range records {
		if chunk = append(append(chunk, record...), '\n'); len(chunk) >= chunkSize {
			if !offer(p.input, chunk) {
				return wanted
			}
			chunk = make([]byte, 0, chunkSize+chunkSize/8)
		}
	}
	if offer(p.input, chunk) {
		close(p.input)
		offer(nil, nil)
	}
	return wanted
}
