package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"
)

const logName = "run.log"

// logRecord is as much of a line of the run log as the benchmark needs.
type logRecord struct {
	Name, Status    string
	Due, Start, End time.Time
}

// logged is own with a new run log.
func (b *bench) logged(words string) command {
	c := b.own(words, "--log", logName)
	c.fresh = logName
	return c
}

// readLog returns the records of the last logged command, and fails unless
// just so many attempts succeeded.
func (b *bench) readLog(want int) ([]logRecord, error) {
	file, err := os.Open(b.path(logName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var records []logRecord
	for in := json.NewDecoder(file); in.More(); {
		var rec logRecord
		if err := in.Decode(&rec); err != nil {
			return nil, err
		}
		if rec.Status == "ok" {
			records = append(records, rec)
		}
	}
	if len(records) != want {
		return nil, fmt.Errorf("%d jobs succeeded, want %d", len(records), want)
	}
	return records, nil
}
