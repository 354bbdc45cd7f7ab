package wire

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
)

func TestRoundTrip(t *testing.T) {
	inner := Message{}.Uint(1, 7).Uint(1, 1<<63).Sint(2, -33).Bool(3, true).Text(4, "a").Text(4, "b").Bytes(5, nil)
	f, err := Parse(Message{}.Bytes(9, inner), 9)
	if err != nil || f.Uint(1) != 1<<63 || f.Sint(2) != -33 || !f.Bool(3) || f.Text(4) != "b" || len(f.Repeated(4)) != 2 {
		t.Errorf("got %v, %v", f, err)
	}
	if f.Bytes(5) == nil || f.Bytes(6) != nil || f.Bytes(1) != nil {
		t.Error("only a field that is absent or of another type should be nil")
	}
	if _, err := Parse(inner[:len(inner)-1]); err == nil {
		t.Error("a cut message was accepted")
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(Message{}.Uint(1, 300).Bytes(2, Message{}.Text(1, "x"))))
	f.Fuzz(func(t *testing.T, message []byte) {
		if _, err := Parse(message); err != nil && proto.Unmarshal(message, &emptypb.Empty{}) == nil {
			t.Errorf("refused a valid message: %v", err)
		}
	})
}
