package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compactProtocol thrift.CompactProtocol

// A thriftDecoder decodes metadata that may be damaged. The library alone would
// allocate any list and follow any nesting that the bytes claim.
type thriftDecoder struct {
	thrift.BytesReader
	decoder *thrift.Decoder
	size    int
	open    []int32 // at each depth, the structs yet to end
}

var errThriftShape = errors.New("it is not shaped as Parquet metadata")

func newThriftDecoder() *thriftDecoder {
	d := &thriftDecoder{BytesReader: compactProtocol.NewReaderFromBytes(nil)}
	d.decoder = thrift.NewDecoder(d)
	return d
}

// decode returns how many bytes the value took. The value refers to them.
func (d *thriftDecoder) decode(data []byte, value any) (int, error) {
	d.ResetBytes(data)
	d.size, d.open = len(data), d.open[:0]
	err := d.decoder.Decode(value)
	return d.BytesRead(), err
}

func (d *thriftDecoder) ReadField() (thrift.Field, error) {
	field, err := d.BytesReader.ReadField()
	switch top := len(d.open) - 1; {
	case err != nil:
	case field.Type == thrift.STRUCT:
		err = d.enter(1)
	case field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errThriftShape
	case field.Type == thrift.STOP && top >= 0:
		if d.open[top]--; d.open[top] == 0 {
			d.open = d.open[:top]
		}
	}
	return field, err
}

func (d *thriftDecoder) ReadList() (thrift.List, error) {
	list, err := d.BytesReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
	case int(list.Size) > d.size-d.BytesRead():
		err = io.ErrUnexpectedEOF
	case list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET || list.Size > 1<<20:
		err = errThriftShape
	case list.Type == thrift.STRUCT:
		err = d.enter(list.Size)
	}
	return list, err
}

func (d *thriftDecoder) enter(structs int32) error {
	if d.open = append(d.open, structs); len(d.open) > 32 {
		return errThriftShape
	}
	return nil
}
