package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

var compactProtocol thrift.CompactProtocol

const maxThriftDepth, maxThriftList = 32, 1 << 20

// A thriftDecoder decodes metadata that may be damaged. The library alone would
// allocate any list and follow any nesting that the bytes claim.
type thriftDecoder struct {
	thrift.BytesReader
	size int
	open []int32 // at each depth, the structs yet to end
}

var errThriftShape = errors.New("it is not shaped as Parquet metadata")

// decodeThrift sets value, which then refers to data.
func decodeThrift(data []byte, value any) error {
	return thrift.NewDecoder(&thriftDecoder{BytesReader: compactProtocol.NewReaderFromBytes(data), size: len(data)}).Decode(value)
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
	case list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET || list.Size > maxThriftList:
		err = errThriftShape
	case list.Type == thrift.STRUCT:
		err = d.enter(list.Size)
	}
	return list, err
}

func (d *thriftDecoder) enter(structs int32) error {
	if d.open = append(d.open, structs); len(d.open) > maxThriftDepth {
		return errThriftShape
	}
	return nil
}
