package queue

import "context"

// Content names the bytes of a file.
type Content struct {
	// Hash is their SHA-256, in hex.
	Hash string `json:"hash"`
	Size int64  `json:"size"`
	// Data, if set, is the bytes themselves, which spares a small one the trip as a blob.
	Data []byte `json:"data,omitempty"`
}

// Segment is a part of a Content.
type Segment struct {
	Hash   string `json:"hash"`
	Offset int64  `json:"offset,omitempty"`
	Size   int64  `json:"size"`
}

// Piece is what one blob holds: a part of a large file, or several small ones.
type Piece []Segment

// Files says that a remote job runs in a fresh directory, to which its Dir is relative.
type Files struct {
	// Manifest lists what the directory holds at the start.
	Manifest Content `json:"manifest"`
	// Outputs are the patterns of what goes back to the submitter.
	Outputs []Text `json:"outputs,omitempty"`
	// Discard is set if none of the job's changes to its files is wanted.
	Discard bool `json:"discard,omitempty"`
}

// Ask is what one end of a transfer wants of the other. Each replaces the one before.
type Ask struct {
	// Serial tells it from the others of the same attempt.
	Serial int     `json:"serial"`
	Pieces []Piece `json:"pieces,omitempty"`
	// Again is set if the pieces did not arrive, so the store may have lost them.
	Again bool `json:"again,omitempty"`
	// Offer is the manifest of the outputs, which the submitter is to fetch.
	Offer *Content `json:"offer,omitempty"`
}

// Ask tells the submitter of a running attempt what its worker wants.
func (q Queue) Ask(ctx context.Context, claimed *Record, ask Ask) (*Record, error) {
	return q.report(ctx, claimed, nil, func(d *draft) { d.Attempt.Ask = &ask })
}
