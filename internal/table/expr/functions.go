package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"math"
)

// A function is a scalar function or an operator, under the name that the parser gives it.
type function struct {
	least, most int // arguments
	check       func(*call) *Expr
}

const many = math.MaxInt

var functions = map[string]function{
	"null":  {0, 0, func(c *call) *Expr { return c.null(nullType) }},
	"true":  {0, 0, func(c *call) *Expr { return c.integer(boolType, 1) }},
	"false": {0, 0, func(c *call) *Expr { return c.integer(boolType, 0) }},

	"and": {2, 2, checkLogic}, "or": {2, 2, checkLogic}, "not": {1, 1, checkNot},
	"case": {3, many, checkCase}, "case of": {4, many, checkCaseOf}, "if": {3, 3, checkCase},
	"coalesce": {1, many, checkCoalesce}, "ifnull": {2, 2, checkCoalesce}, "nullif": {2, 2, checkNullIf},
	"cast": {1, 1, checkCast}, "try_cast": {1, 1, checkTryCast}, "try": {1, 1, checkTry},

	"=": {2, 2, checkComparison}, "!=": {2, 2, checkComparison}, "<": {2, 2, checkComparison},
	"<=": {2, 2, checkComparison}, ">": {2, 2, checkComparison}, ">=": {2, 2, checkComparison},
	"is null": {1, 1, checkIsNull}, "is not distinct from": {2, 2, checkNotDistinct},
	"between": {3, 3, checkBetween}, "in": {2, many, checkIn},
	"least": {1, many, checkExtreme}, "greatest": {1, many, checkExtreme},

	"+": {1, 2, checkArithmetic}, "-": {1, 2, checkArithmetic}, "*": {2, 2, checkArithmetic},
	"/": {2, 2, checkArithmetic}, "//": {2, 2, checkArithmetic}, "%": {2, 2, checkArithmetic},
	"abs": {1, 1, checkAbs}, "round": {1, 2, checkRound}, "pow": {2, 2, checkPow},
	"floor": {1, 1, wholeFunction(floor, -1)}, "ceil": {1, 1, wholeFunction(ceiling, 1)},
	"ln": {1, 1, floatFunction(logarithm)}, "sqrt": {1, 1, floatFunction(squareRoot)},

	"||": {2, 2, checkConcat}, "concat": {1, many, checkConcat},
	"lower": {1, 1, checkLower}, "upper": {1, 1, checkUpper},
	"trim": {1, 2, checkTrim}, "ltrim": {1, 2, checkTrim}, "rtrim": {1, 2, checkTrim},
	"length": {1, 1, checkLength}, "len": {1, 1, checkLength},
	"substr": {2, 3, checkSubstr}, "substring": {2, 3, checkSubstr}, "left": {2, 2, checkLeft}, "right": {2, 2, checkRight},
	"replace": {3, 3, checkReplace}, "string_split": {2, 2, checkStringSplit}, "split_part": {3, 3, checkSplitPart},
	"strpos": {2, 2, checkStrpos}, "contains": {2, 2, checkContains},
	"starts_with": {2, 2, textTest(bytes.HasPrefix)}, "ends_with": {2, 2, textTest(bytes.HasSuffix)},
	"like": {2, 3, checkLike}, "ilike": {2, 3, checkLike},
	"regexp_matches": {2, 3, checkRegexpMatches}, "regexp_replace": {3, 4, checkRegexpReplace},
	"regexp_extract": {2, 4, checkRegexpExtract}, "regexp_extract_all": {2, 4, checkRegexpExtractAll},
	"url_decode": {1, 1, checkURLDecode}, "md5": {1, 1, digest(md5.New)}, "sha256": {1, 1, digest(sha256.New)},

	"interval": {1, 2, checkInterval}, "strptime": {2, 2, checkStrptime}, "strftime": {2, 2, checkStrftime},
	"to_timestamp": {1, 1, checkToTimestamp}, "epoch": {1, 1, checkEpoch}, "epoch_ms": {1, 1, checkEpochMillis},
	"date": {1, 1, checkDate}, "year": {1, 1, datePart(0)}, "month": {1, 1, datePart(1)}, "day": {1, 1, datePart(2)},
	"hour": {1, 1, clockPart(3600, 24)}, "minute": {1, 1, clockPart(60, 60)}, "second": {1, 1, clockPart(1, 60)},
	"date_trunc": {2, 2, checkDateTrunc}, "date_diff": {3, 3, checkDateDiff},

	"[]": {2, 2, checkSubscript}, "[:]": {3, 3, checkSlice}, "list_value": {0, many, checkListValue}, "{}": {2, many, checkStructValue},
	"list_sum": {1, 1, checkListSum}, "list_contains": {2, 2, checkListContains}, "map_keys": {1, 1, checkMapKeys},
	"json_extract_string": {2, 2, checkJSONExtractString}, "to_json": {1, 1, checkToJSON},
}
