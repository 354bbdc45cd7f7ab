package parquet

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/column"
)

func TestPiecesGiveTheFileOfOneWriterWithTheSameRowGroups(t *testing.T) {
	schema := column.Schema{{Name: "id", Type: column.Of(column.Int)}, {Name: "word", Type: column.Of(column.String)}}
	open := func(to *bytes.Buffer) *writer {
		w, err := (&Format{}).NewWriter(t.Context(), to, schema)
		require.NoError(t, err)
		return w.(*writer)
	}
	var got, want bytes.Buffer
	spliced, whole := open(&got), open(&want)
	for round, groups := range []int{2, 0, 1, 3, 0} {
		batch := column.NewBatch(schema)
		for ; batch.Len < 500; batch.Len++ {
			if batch.Columns[0].AppendInt(int64(batch.Len * round)); batch.Len%3 < round {
				batch.Columns[1].AppendNull()
			} else {
				batch.Columns[1].AppendBytes([]byte("ab")[:batch.Len%3])
			}
		}
		for range max(groups, 1) {
			require.NoError(t, whole.Write(batch))
			require.NoError(t, whole.flush())
		}
		if groups == 0 {
			require.NoError(t, spliced.Write(batch))
			continue
		}
		var data bytes.Buffer
		piece := open(&data)
		piece.BeginPiece()
		for range groups {
			require.NoError(t, piece.flush())
			require.NoError(t, piece.Write(batch))
		}
		summary, err := piece.EndPiece()
		require.NoError(t, err)
		for data.Len() > 0 {
			require.NoError(t, spliced.Splice(data.Next(100)))
		}
		require.NoError(t, spliced.EndSplice(summary))
	}
	require.NoError(t, spliced.Close())
	require.NoError(t, whole.Close())
	require.Equal(t, want.Bytes(), got.Bytes())
}
