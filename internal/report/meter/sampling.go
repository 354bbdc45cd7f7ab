package meter

import "context"

type samplingKey struct{}

// WithSampling returns the context of a task, for which [IsSampling] asks sampling.
func WithSampling(ctx context.Context, sampling func() bool) context.Context {
	return context.WithValue(ctx, samplingKey{}, sampling)
}

// IsSampling reports whether a task's records serve only as a sample for a sort.
// They may then come from short windows of the files, and are not to be counted.
func IsSampling(task context.Context) bool {
	sampling, ok := task.Value(samplingKey{}).(func() bool)
	return ok && sampling()
}
