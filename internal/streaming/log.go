package streaming

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Log writes records in the layout of Hadoop's, which mrjob and Luigi parse. It
// is safe for concurrent use.
type Log struct {
	To    io.Writer
	Quiet bool // whether to write only errors

	mu sync.Mutex
}

// Info writes a record of what is going on. logger is the Java class that would.
func (l *Log) Info(logger, format string, args ...any) { l.write("INFO", logger, format, args) }

// Warn writes a record of something suspect.
func (l *Log) Warn(logger, format string, args ...any) { l.write("WARN", logger, format, args) }

func (l *Log) write(level, logger, format string, args []any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.Quiet || level == "ERROR" {
		fmt.Fprintln(l.To, logRecord(level, logger, fmt.Sprintf(format, args...)))
	}
}

func logRecord(level, logger, message string) string {
	return fmt.Sprintf("%s %s %s: %s", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, message)
}
