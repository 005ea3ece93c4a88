package queue

import (
	"context"
	"encoding/json"
)

// piecesOf cuts an add into what one step can take. Only a single job can pass
// the bound on needs.
func piecesOf(jobs []addition) (pieces [][]addition) {
	const needsPerStep = 5000
	from, needs := 0, 0
	for i := range jobs {
		needs += len(jobs[i].Spec.Needs)
		if i-from == jobsPerStep || (needs > needsPerStep && i > from) {
			pieces, from, needs = append(pieces, jobs[from:i]), i, len(jobs[i].Spec.Needs)
		}
	}
	return append(pieces, jobs[from:])
}

func encodePiece(jobs []addition) ([]byte, error) {
	type encodedAddition struct {
		*addition
		Spec storedSpec `json:"spec"`
	}
	piece := make([]encodedAddition, len(jobs))
	for i := range jobs {
		piece[i] = encodedAddition{&jobs[i], jobs[i].Spec.stored()}
	}
	return json.Marshal(piece)
}

// piece returns no jobs if the stored ones are damaged.
func (q Queue) piece(ctx context.Context, i int64, staged [][]addition) (jobs []addition, err error) {
	if staged != nil {
		return staged[i], nil
	}
	chunks, err := q.Output(ctx, bulkName, Span{i, i + 1})
	if len(chunks) == 0 || json.Unmarshal(chunks[0].Data, &jobs) != nil {
		return nil, err
	}
	return jobs, err
}
