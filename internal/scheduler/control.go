package scheduler

import "context"

// A Control lets a caller that is above package rdd, and so never sees a [Job],
// steer the jobs that run under a context.
type Control struct {
	// Attempts is as in [Job].
	Attempts int

	// NoSpeculation forbids second copies of slow tasks.
	NoSpeculation bool

	// OnTask gets the events of the job's attempts, as [Config.Observe] does.
	// That of its last one comes before Run returns.
	OnTask func(Event)
}

type controlKey struct{}

// WithControl returns a context whose jobs follow c.
func WithControl(ctx context.Context, c Control) context.Context {
	return context.WithValue(ctx, controlKey{}, c)
}

func controlOf(ctx context.Context) Control {
	c, _ := ctx.Value(controlKey{}).(Control)
	return c
}
