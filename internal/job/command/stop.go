package command

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// StopSignals are the values that StopSignal may have. They are names, since a
// worker's system may number them otherwise.
func StopSignals() []string {
	return []string{"TERM", "INT", "HUP", "QUIT", "KILL", "USR1", "USR2", "WINCH", "ABRT"}
}

// ParseStopSignal takes a signal's name in any case, with or without SIG.
func ParseStopSignal(text string) (name string, known bool) {
	name = strings.TrimPrefix(strings.ToUpper(text), "SIG")
	return name, slices.Contains(StopSignals(), name)
}

// GraceOr returns the command's own grace, or else the usual one.
func (o *Options) GraceOr(usual time.Duration) time.Duration { return *cmp.Or(o.Grace, &usual) }
