package sortpartition

import (
	"bytes"
	"math"
	"math/bits"
)

// A Head is the next key of one ordered stream.
type Head struct {
	Rank  uint64
	Key   []byte
	ended bool
}

// End is the head of a stream that has no more keys.
var End = Head{Rank: math.MaxUint64, ended: true}

// A Tournament finds the least of several heads: by rank, then key, then the
// number of the stream, which makes a merge stable. Each inner node of its tree
// remembers who lost there, so a new head plays only one match at each level.
type Tournament struct {
	heads  []Head
	losers []int32
	winner int32
}

// NewTournament starts a merge from each stream's first head. It needs at least
// one stream.
func NewTournament(heads []Head) *Tournament {
	t := &Tournament{heads: heads, losers: make([]int32, len(heads))}
	t.winner = t.play(1)
	return t
}

// Winner returns the stream with the least head, or false if all have ended.
func (t *Tournament) Winner() (stream int, ok bool) {
	return int(t.winner), !t.heads[t.winner].ended
}

// Advance gives the winner's next head.
func (t *Tournament) Advance(head Head) {
	heads, winner, rank := t.heads, t.winner, head.Rank
	heads[winner] = head
	for node := (int(winner) + len(heads)) / 2; node > 0; node /= 2 {
		rival := t.losers[node]
		rivalRank := heads[rival].Rank
		// Who wins is a toss-up, so a mask swaps the two, and not a branch.
		_, loses := bits.Sub64(rivalRank, rank, 0)
		if rivalRank == rank && t.winsTie(rival, winner) {
			loses = 1
		}
		swap := (winner ^ rival) & -int32(loses)
		t.losers[node], winner, rank = rival^swap, winner^swap, rank^(rank^rivalRank)&-loses
	}
	t.winner = winner
}

func (t *Tournament) play(node int) (winner int32) {
	if node >= len(t.heads) {
		return int32(node - len(t.heads))
	}
	winner, loser := t.play(2*node), t.play(2*node+1)
	if a, b := t.heads[loser].Rank, t.heads[winner].Rank; a < b || a == b && t.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	t.losers[node] = loser
	return winner
}

func (t *Tournament) winsTie(i, j int32) bool {
	a, b := &t.heads[i], &t.heads[j]
	if a.ended || b.ended {
		return !a.ended
	}
	order := bytes.Compare(a.Key, b.Key)
	return order < 0 || order == 0 && i < j
}
