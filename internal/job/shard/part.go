// Package shard divides a run's jobs into parts that machines can run without a
// word between them. It knows nothing of flags, of input formats or of what any
// one machine remembers.
package shard

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// MostParts bounds the time that a split takes.
const MostParts = 1000

// Part is one of Count parts, numbered from 1. The zero value is the whole run.
type Part struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Parse reads a part such as 2/4.
func Parse(text string) (Part, error) {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(before))
	count, countErr := strconv.Atoi(strings.TrimSpace(after))
	switch {
	case indexErr != nil || countErr != nil:
		return Part{}, hint.Errorf("write the second of four parts as 2/4, and check that any variable in it is set",
			"not a part and a number of parts")
	case count < 1 || count > MostParts:
		return Part{}, hint.Errorf("the number of parts comes second, as in 2/4", "there can be from 1 to 1,000 parts")
	case index == 0:
		return Part{}, hint.Errorf("add 1 to an index that counts from 0, such as GitHub's strategy.job-index",
			"parts count from 1")
	case index < 0 || index > count:
		return Part{}, hint.Errorf(fmt.Sprintf("the parts are 1/%d to %[1]d/%[1]d", count), "there is no such part")
	}
	return Part{index, count}, nil
}

func (p Part) String() string { return fmt.Sprintf("%d/%d", p.Index, p.Count) }

// ID says which part of which split a run is. The JSON names are stored in run logs.
type ID struct {
	Part
	// Fingerprint is the same in all the parts of one split.
	Fingerprint string `json:"split"`
}

func (id ID) String() string { return fmt.Sprintf("shard %s of split %s", id.Part, id.Fingerprint) }
