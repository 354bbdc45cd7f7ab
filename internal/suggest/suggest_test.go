package suggest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rddbatch/rddbatch/internal/suggest"
)

func TestNearest(t *testing.T) {
	known := []string{"amount", "user_id", "ts", "where", "größe", "a", "partition_by"}
	for typed, want := range map[string]string{
		"amuont": "amount", "AMOUNT": "amount", "userid": "user_id", "user": "user_id", "st": "ts", "were": "where",
		"gröse": "größe", "partition": "partition_by", "b": "", "country": "", "": "",
	} {
		assert.Equal(t, want, suggest.Nearest(typed, known), typed)
	}
	assert.Equal(t, `; did you mean "where"?`, suggest.Hint("wehre", known))
	assert.Empty(t, suggest.Hint("country", known))
}
