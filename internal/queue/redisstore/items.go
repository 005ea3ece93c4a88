package redisstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

const chunksAtOnce = 256

// decodeAll reads items that are each a name, a revision, a claim, data and a verdict.
func decodeAll(reply []string) []queue.Stored {
	items := make([]queue.Stored, 0, len(reply)/5)
	for f := range slices.Chunk(reply, 5) {
		item := queue.Stored{Name: f[0], Revision: f[1], Data: []byte(f[3]), Verdict: queue.Outcome(f[4])}
		if started, worker, claimed := strings.Cut(f[2], " "); claimed {
			item.Worker, item.Started = worker, parseTime(started)
		}
		items = append(items, item)
	}
	return items
}

// decodeListed is for records that an index names, and so must exist.
func (s *Store) decodeListed(reply []string, err error) ([]queue.Stored, error) {
	records := decodeAll(reply)
	isMissing := func(item queue.Stored) bool { return item.Revision == "" && len(item.Data) == 0 }
	if slices.ContainsFunc(records, isMissing) {
		return nil, s.explain(errEvicted)
	}
	return records, err
}

func appendTexts[Text ~string](args []any, texts []Text) []any {
	for _, text := range texts {
		args = append(args, string(text))
	}
	return args
}

// Read implements queue.Store.
func (s *Store) Read(ctx context.Context, names ...string) ([]queue.Stored, error) {
	reply, err := s.step(ctx, "get", appendTexts(nil, names)...)
	return decodeAll(reply), err
}

// Scan implements queue.Store.
func (s *Store) Scan(ctx context.Context, states ...queue.State) ([]queue.Stored, error) {
	var all []queue.Stored
	seen := map[string]bool{} // A scan may give a name twice.
	for cursor := "0"; ; {
		reply, err := s.step(ctx, "list", appendTexts([]any{cursor}, states)...)
		if err != nil {
			return nil, err
		}
		page, err := s.decodeListed(reply[1:], nil)
		if err != nil {
			return nil, err
		}
		for _, record := range page {
			if !seen[record.Name] {
				seen[record.Name], all = true, append(all, record)
			}
		}
		cursor = reply[0]
		if cursor == "0" {
			return all, nil
		}
	}
}

// Commit implements queue.Store.
func (s *Store) Commit(ctx context.Context, changes ...queue.Change) error {
	_, err := s.Take(ctx, "", 0, changes...)
	return err
}

// Take implements queue.Store.
func (s *Store) Take(ctx context.Context, worker string, limit int, changes ...queue.Change) ([]queue.Stored, error) {
	args := []any{slices.ContainsFunc(changes, func(c queue.Change) bool { return c.IsNew }), worker, limit}
	for i := range changes {
		args = appendChange(args, &changes[i])
	}
	reply, err := s.step(ctx, "commit", args...)
	if err != nil {
		return nil, err
	}
	if reply[0] == "conflict" {
		return nil, queue.ErrConflict
	}
	return s.decodeListed(reply[1:], nil)
}

// appendChange writes a change as lua/5-commit.lua reads it.
func appendChange(args []any, c *queue.Change) []any {
	length := len(args)
	index, links := &c.Index, &c.Links
	args = append(args, 0, c.Name, c.Expect, string(c.Move), c.Revision, c.Data)
	args = append(args, string(index.State), streamOf(index), string(index.Owner))
	args = append(args, score(index.WakeAt), score(index.StartAt), index.Awaited, string(links.Outcome), links.Follows)
	if !index.LateAt.IsZero() {
		args = append(args, "late", score(index.LateAt))
	}
	if links.Relink {
		args = appendTexts(append(args, "link", len(links.Needs)), links.Needs)
	}
	if len(links.Needs) > 0 {
		args = append(args, "applied", string(links.Applied), links.Follows, index.Priority)
	}
	for _, chunk := range c.Output {
		args = append(args, "chunk", chunk.End, chunk.Stderr, chunk.Data)
	}
	for _, span := range c.DropOutput {
		args = append(args, "dropOutput", span.From, span.To)
	}
	for _, row := range c.Rows {
		args = append(args, "row", rowField(row.Key), row.Data)
	}
	for _, key := range c.DropRows {
		args = append(args, "dropRow", rowField(key))
	}
	for _, failure := range c.Failures {
		args = append(args, "failure", failure, queue.RecentFailures)
	}
	for _, topic := range c.Topics {
		args = append(args, "topic", string(topic))
	}
	args[length] = len(args) - length - 1
	return args
}

const rowFieldForm = "%d %d"

func rowField(key queue.RowKey) string { return fmt.Sprintf(rowFieldForm, key.Serial, key.Offset) }

// Rows implements queue.Store.
func (s *Store) Rows(ctx context.Context, name string) ([]queue.Row, error) {
	reply, err := s.step(ctx, "rows", name)
	var rows []queue.Row
	for pair := range slices.Chunk(reply, 2) {
		row := queue.Row{Data: []byte(pair[1])}
		if _, err := fmt.Sscanf(pair[0], rowFieldForm, &row.Key.Serial, &row.Key.Offset); err == nil {
			// Any other field is not ours.
			rows = append(rows, row)
		}
	}
	return rows, err
}

// Output implements queue.Store.
func (s *Store) Output(ctx context.Context, name string, span queue.Span) ([]queue.Chunk, error) {
	reply, err := s.step(ctx, "output", name, span.From, span.To, chunksAtOnce)
	var chunks []queue.Chunk
	for ; len(reply) > 0 && err == nil; reply = reply[3:] {
		chunk := queue.Chunk{Stderr: reply[1] == "1", Data: []byte(reply[2])}
		chunk.End, err = strconv.ParseInt(reply[0], 10, 64)
		chunks = append(chunks, chunk)
	}
	return chunks, err
}

// Awaited implements queue.Store.
func (s *Store) Awaited(ctx context.Context) (int, error) {
	reply, err := s.step(ctx, "awaited")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(reply[0])
}

// Due implements queue.Store.
func (s *Store) Due(ctx context.Context, limit int) ([]queue.Stored, time.Time, error) {
	reply, err := s.step(ctx, "due", limit)
	if err != nil {
		return nil, time.Time{}, err
	}
	due, err := s.decodeListed(reply[1:], nil)
	return due, parseTime(reply[0]), err
}
