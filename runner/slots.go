package runner

import "math/bits"

// slotSet hands out the lowest free number from 1.
type slotSet struct {
	taken []uint64 // a bit for each number
	used  int
}

func (s *slotSet) take() int {
	s.used++
	for i, word := range s.taken {
		if bit := bits.TrailingZeros64(^word); bit < 64 {
			s.taken[i] |= 1 << bit
			return i*64 + bit + 1
		}
	}
	s.taken = append(s.taken, 1)
	return s.used
}

func (s *slotSet) free(slot int) {
	s.used--
	s.taken[(slot-1)/64] &^= 1 << ((slot - 1) % 64)
}
