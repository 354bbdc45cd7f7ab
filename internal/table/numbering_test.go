package table

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/rdd"
)

func TestNumberingKeepsEveryPartition(t *testing.T) {
	rows := stored(newSession(t, 2, 64<<20), randomRows(1, 3000, 100), 5)
	for _, order := range [][]Order{nil, {up(id)}} {
		numbered, err := Window(rows, nil, order, []WindowCall{{call("row_number"), 0}})
		require.NoError(t, err)
		partitions, err := rdd.NumPartitions(t.Context(), numbered.Rows)
		require.NoError(t, err)
		require.GreaterOrEqual(t, partitions, 5)
	}
}

func TestNumberingFailsIfRowsChangeAfterTheyAreCounted(t *testing.T) {
	s := newSession(t, 1, 16<<20)
	rows := stored(s, randomRows(1, 10, 10), 2)
	for _, sizes := range [][]int64{{4, 5}, {5, 6}} {
		changed := &shifted{rows.Rows, rdd.Parallelize(s, sizes, rdd.Partitions(1)), len(rows.Schema)}
		_, err := spell(t.Context(), Table{rows.Schema, rdd.FromSource(s, changed)})
		require.ErrorIs(t, err, errRecounted)
	}
}
