package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
)

// The chart's measures, in pixels. Speeds are on a scale of powers of two, so
// that a loss is as long as the like win.
const (
	chartWidth, chartTop, barPitch = 760, 56, 19
	levelX, doubling               = 290, 88
)

// drawChart writes an SVG picture with a bar for each of our speeds.
func drawChart(w io.Writer, title string, matches []match) error {
	matches = slices.SortedFunc(slices.Values(matches), func(a, b match) int { return cmp.Compare(b.speed(), a.speed()) })
	x := func(speed float64) float64 { return levelX + doubling*math.Log2(speed) }
	bottom := chartTop + barPitch*len(matches)

	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="22" font-size="14" font-weight="bold">%s</text>
`, chartWidth, bottom+12, html.EscapeString(title))
	for speed := 0.5; x(speed) < chartWidth; speed *= 2 {
		svg = fmt.Appendf(svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%[5]gx</text>`+"\n",
			x(speed), chartTop-4, bottom, chartTop-10, speed)
	}
	for i, m := range matches {
		y, end, colour := chartTop+barPitch*i, x(m.speed()), "#2b6cb0"
		if m.speed() < 1 {
			colour = "#c05621"
		}
		svg = fmt.Appendf(svg, `<text x="12" y="%d">%s</text><path d="M%d %dH%.0f" stroke="%s" stroke-width="13"/><text x="%.0f" y="%[1]d">%.1[8]fx %[9]s</text>`+"\n",
			y+13, html.EscapeString(m.label()), levelX, y+9, end, colour, max(end, levelX)+6, m.speed(), html.EscapeString(m.peer.name))
	}
	_, err := w.Write(append(svg, "</svg>\n"...))
	return err
}
