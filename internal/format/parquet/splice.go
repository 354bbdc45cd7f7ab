package parquet

import (
	"cmp"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// This file implements tabular.Splicer. A piece is row groups, and its summary is their
// part of the footer.

func (w *writer) BeginPiece() { w.offset = int64(len(magic)) }

func (w *writer) EndPiece() ([]byte, error) {
	defer w.release()
	if w.err == nil {
		w.err = w.flush()
	}
	summary, err := thrift.Marshal(&compactProtocol, &w.metadata)
	return summary, cmp.Or(w.err, err)
}

func (w *writer) Splice(data []byte) error {
	if w.err == nil {
		w.err = cmp.Or(w.flush(), w.write(data))
	}
	return w.err
}

func (w *writer) EndSplice(summary []byte) error {
	var piece format.FileMetaData
	if err := thrift.Unmarshal(&compactProtocol, summary, &piece); err != nil {
		return err
	}
	shift := w.offset - int64(len(magic))
	for _, group := range piece.RowGroups {
		shift -= group.TotalCompressedSize
	}
	for _, group := range piece.RowGroups {
		group.FileOffset, group.Ordinal = group.FileOffset+shift, int16(len(w.metadata.RowGroups))
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			if chunk.DataPageOffset += shift; chunk.DictionaryPageOffset > 0 {
				chunk.DictionaryPageOffset += shift
			}
		}
		w.metadata.RowGroups = append(w.metadata.RowGroups, group)
	}
	w.metadata.NumRows += piece.NumRows
	return nil
}
