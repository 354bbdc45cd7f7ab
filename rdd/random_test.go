package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rddbatch/rddbatch/internal/scheduler"
	"github.com/rddbatch/rddbatch/rdd"
)

// A recipe describes a random graph. Its datasets are numbered: the rows, then
// their first half, and then the result of each step.
type recipe struct {
	Seed                  uint64
	Rows, Keys, KeyLength int
	Partitions            int
	Faulty                bool
	Steps                 []recipeStep
}

type recipeStep struct{ Operator, A, B, N int }

func (s recipeStep) String() string {
	return fmt.Sprintf("%s(%d, %d, n=%d)", operators[s.Operator].name, s.A, s.B, s.N)
}

// input returns rows in which a few keys are common.
func (r recipe) input() []row {
	random, input := rand.New(rand.NewPCG(r.Seed, 1)), make([]row, r.Rows)
	for i := range input {
		key := random.IntN(1 + random.IntN(r.Keys))
		input[i] = row{Key: fmt.Sprintf("%0*d", 1+key%r.KeyLength, key), Value: random.IntN(1009)}
	}
	return input
}

var startGraph = rdd.Define("startGraph", func(s *rdd.Session, r recipe) ([]rows, error) {
	input := r.input()
	return []rows{rdd.Parallelize(s, input, rdd.Partitions(r.Partitions)), rdd.Parallelize(s, input[:len(input)/2])}, nil
})

type extension struct {
	all   []rows
	steps []recipeStep
}

var extendGraph = rdd.Define("extendGraph", func(_ *rdd.Session, e extension) ([]rows, error) {
	for _, step := range e.steps {
		e.all = append(e.all, operators[step.Operator].real(e.all[step.A], e.all[step.B], step.N))
	}
	return e.all, nil
})

type translation struct {
	of    rows
	table *rdd.Broadcast[map[int]int]
}

var translated = rdd.Define("translated", func(_ *rdd.Session, a translation) (rows, error) {
	return rdd.MapValues(a.of, func(v int) int { return a.table.Value()[v%5] }), nil
})

// build returns all datasets of the recipe.
func (r recipe) build(t *testing.T, s *rdd.Session) []rows {
	all, waiting := must(startGraph(s, r)), []recipeStep(nil)
	for _, step := range r.Steps {
		op := operators[step.Operator]
		if op.real != nil {
			waiting = append(waiting, step)
			continue
		}
		all, waiting = must(extendGraph(s, extension{all, waiting})), nil
		if op.name == "Checkpoint" {
			all = append(all, must(rdd.Checkpoint(t.Context(), all[step.A], filepath.Join(t.TempDir(), "kept"))))
			continue
		}
		table := map[int]int{}
		for v := range 5 {
			table[v] = mix(v, step.N)
		}
		all = append(all, must(translated(s, translation{all[step.A], rdd.NewBroadcast(s, table)})))
	}
	return must(extendGraph(s, extension{all, waiting}))
}

// addSteps adds random steps to the recipe, and returns the model of each dataset.
func (r *recipe) addSteps(random *rand.Rand, steps int) []model {
	input := r.input()
	models, most := []model{{rows: input}, {rows: input[:len(input)/2]}}, 2*r.Rows+1000
	for len(r.Steps) < steps {
		step := recipeStep{random.IntN(len(operators)), len(models) - 1, random.IntN(len(models)), random.IntN(8)}
		if r.Faulty && len(r.Steps)%2 == 1 {
			step.Operator = len(operators) - 1 - random.IntN(len(faults))
		}
		op, a, b := operators[step.Operator], models[step.A], models[step.B]
		if strings.HasSuffix(op.name, "Join") && joinSize(a, b) > most {
			continue
		}
		if next := op.model(a, b, step.N); len(next.rows) <= most {
			models, r.Steps = append(models, next), append(r.Steps, step)
		}
	}
	return models
}

// check compares the last dataset of a graph with its model, then another that
// shares its shuffles and caches.
func (r recipe) check(ctx context.Context, t *testing.T, s *rdd.Session, models []model) {
	t.Helper()
	all := r.build(t, s)
	for _, i := range []int{len(all) - 1, int(r.Seed) % len(all)} {
		got, err := rdd.Collect(ctx, all[i])
		if want := models[i].rows; err != nil || !slices.Equal(got, want) {
			t.Fatalf("dataset %d of %+v\nwith %+v: %v\ngot  %d rows: %.10v\nwant %d rows: %.10v",
				i, r, s.Config(), err, len(got), got[:min(len(got), 8)], len(want), want[:min(len(want), 8)])
		}
	}
}

func randomConfig(random *rand.Rand) rdd.Config {
	return rdd.Config{Cores: 1 + random.IntN(5), Memory: 16 * megabyte << random.IntN(4)}
}

func smallRecipe(seed uint64) (recipe, []model) {
	random := rand.New(rand.NewPCG(seed, 0))
	r := recipe{Seed: seed, Rows: random.IntN(1 << random.IntN(12)), Keys: 1 << random.IntN(11), KeyLength: 1 + random.IntN(40), Partitions: 1 + random.IntN(7)}
	models := r.addSteps(random, 2+random.IntN(9))
	return r, models
}

// Each graph runs under two settings, and must give the model's order in both.
func TestRandomGraphsEqualTheModel(t *testing.T) {
	used := map[int]bool{}
	for seed := range uint64(150) {
		r, models := smallRecipe(seed)
		for _, step := range r.Steps {
			used[step.Operator] = true
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			r.check(t.Context(), t, sessionFor(t, randomConfig(random)), models)
			r.Partitions = 1 + random.IntN(7)
			r.check(t.Context(), t, sessionFor(t, randomConfig(random)), models)
		})
	}
	wantEqual(t, "operators used", len(used), len(operators))
}

func TestRandomGraphsEqualTheModelWhenTheySpill(t *testing.T) {
	var spilled int64
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := recipe{Seed: seed, Rows: 30_000, Keys: 10 << (3 * seed), KeyLength: 1000, Partitions: 3}
			models := r.addSteps(rand.New(rand.NewPCG(seed, 3)), 6)
			s := sessionFor(t, rdd.Config{Memory: 16 * megabyte << (seed % 2)})
			r.check(t.Context(), t, s, models)
			spilled += rdd.SpilledBy(s)
		})
	}
	if spilled == 0 {
		t.Error("nothing was spilled")
	}
}

func TestRandomGraphsEqualTheModelOnWorkers(t *testing.T) {
	s := sessionFor(t, rdd.Config{Workers: 2, Memory: 32 * megabyte})
	for seed := range uint64(50) {
		r, models := smallRecipe(seed)
		r.check(t.Context(), t, s, models)
	}
}

// Here every other step is a fault, which then often follows a shuffle.
func TestRandomGraphsEqualTheModelOnFailingWorkers(t *testing.T) {
	var lostOutputs, lostWorkers atomic.Int64
	ctx := scheduler.WithControl(t.Context(), scheduler.Control{OnTask: func(e scheduler.Event) {
		if _, ok := errors.AsType[scheduler.FetchError](e.Err); ok {
			lostOutputs.Add(1)
		} else if e.Kind == scheduler.TaskCancelled && strings.HasPrefix(e.Err.Error(), "worker ") {
			lostWorkers.Add(1)
		}
	}})
	s := withWorkers(t)
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 4))
		r := recipe{Seed: seed, Rows: 500, Keys: 1 << random.IntN(10), KeyLength: 20, Partitions: 3, Faulty: true}
		models := r.addSteps(random, 8)
		r.check(ctx, t, s, models)
	}
	if t.Logf("lost %d outputs and %d workers", lostOutputs.Load(), lostWorkers.Load()); lostOutputs.Load() == 0 || lostWorkers.Load() == 0 {
		t.Error("a kind of fault never struck")
	}
}
