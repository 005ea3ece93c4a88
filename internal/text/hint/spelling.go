package hint

import "strings"

// longestWord bounds the cost of a comparison, which is quadratic.
const longestWord = 64

// Closest returns the first candidate that is fewest slips away from word, or
// "" if none is close. Letter case does not count.
func Closest(word string, candidates []string) string {
	if len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	best, fewest := "", min(len(word)/3, 2)+1
	for _, candidate := range candidates {
		if max(len(candidate)-len(word), len(word)-len(candidate)) >= fewest {
			continue
		}
		if n := slips(word, strings.ToLower(candidate)); n < fewest {
			best, fewest = candidate, n
		}
	}
	return best
}

// slips counts the insertions, deletions, changes and swaps that turn a into b.
func slips(a, b string) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, old, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(old[j], row[j-1], old[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = min(row[j], old[j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
