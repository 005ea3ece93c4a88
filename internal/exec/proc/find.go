package proc

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// tagFor returns a tag that follows from the key, or a random one if that is empty.
func tagFor(key string) string {
	if key == "" {
		return newTag()
	}
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("t%x", sum[:(tagWidth-1)/2])
}

// Found is a command that another taskq is running.
type Found struct {
	tree    tree
	scanner *scanner
}

// Stop does what that taskq would: it signals the command's processes, and kills
// what is left of them after the grace.
func (f *Found) Stop(command *Command, grace time.Duration) {
	if !f.scanner.scan(&f.tree, time.Now()) {
		return
	}
	f.tree.askToEnd(stopSignal(command, nil))
	allowed, cancel := context.WithTimeout(context.Background(), command.GraceOr(grace))
	defer cancel()
	if !f.tree.awaitEmpty(f.scanner, allowed.Done()) {
		f.tree.kill(f.scanner)
	}
}
