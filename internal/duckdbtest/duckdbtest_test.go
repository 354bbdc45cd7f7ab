package duckdbtest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rddbatch/rddbatch/internal/duckdbtest"
)

func TestAnswersComeAsText(t *testing.T) {
	db := duckdbtest.Open(t)
	db.Query("create table t as select 1.50 a, " + duckdbtest.Quote("it's é") + " b, null c")
	require.Equal(t, [][]string{{"1.50", "it's é", "NULL", "1.50"}}, db.Query("select *, a from t"))
	require.Equal(t, []string{"DECIMAL(3,2)"}, db.Try("select a from t").Types)
	require.Contains(t, db.Try("select missing from t").Error, "missing")
}
