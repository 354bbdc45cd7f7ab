package codec

import "fmt"

// Marshal returns the encoding of one value, and an error where a [ValueCodec]
// would panic. It suits messages, and is too slow for records.
func Marshal[T any](v T) (data []byte, err error) {
	c, err := Value[T]()
	if err != nil {
		return nil, err
	}
	defer recoverInto(&err)
	return c.Append([]byte{}, &v), nil
}

// Unmarshal undoes [Marshal].
func Unmarshal[T any](data []byte) (v T, err error) {
	c, err := Value[T]()
	if err != nil {
		return v, err
	}
	defer recoverInto(&err)
	if rest := c.Decode(data, &v, new(Arena)); len(rest) > 0 {
		err = errCorrupt
	}
	return v, err
}

func recoverInto(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("%v", value)
	}
}
