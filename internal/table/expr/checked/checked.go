// Package checked does arithmetic on vectors of numbers, for the usual case in which
// nothing overflows. Each function returns how many results, from the first, it has
// computed and found in range. The rest, which is all of them without AVX2, are for the
// caller's own loop.
package checked

// Add sets out to xs plus ys.
func Add(out, xs, ys []int64) (done int) {
	if !hasVectors {
		return 0
	}
	return addVectors(out, xs[:len(out)], ys[:len(out)])
}

// Subtract sets out to xs minus ys.
func Subtract(out, xs, ys []int64) (done int) {
	if !hasVectors {
		return 0
	}
	return subtractVectors(out, xs[:len(out)], ys[:len(out)])
}

// Multiply sets out to xs times ys, while those fit in 32 bits and the products lie
// between -limit and limit.
func Multiply(out, xs, ys []int64, limit int64) (done int) {
	if !hasVectors {
		return 0
	}
	return multiplyVectors(out, xs[:len(out)], ys[:len(out)], limit)
}

// Floats sets out to xs plus, minus, times or over ys, as op says, while the results are finite.
func Floats(op byte, out, xs, ys []float64) (done int) {
	switch xs, ys = xs[:len(out)], ys[:len(out)]; {
	case !hasVectors:
	case op == '+':
		return addFloats(out, xs, ys)
	case op == '-':
		return subtractFloats(out, xs, ys)
	case op == '*':
		return multiplyFloats(out, xs, ys)
	case op == '/':
		return divideFloats(out, xs, ys)
	}
	return 0
}
