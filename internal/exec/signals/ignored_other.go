//go:build !linux && !darwin

package signals

import (
	"os/signal"
	"syscall"
)

// IsIgnored cannot tell here that TSTP was inherited as ignored.
func IsIgnored(sig syscall.Signal) bool { return signal.Ignored(sig) }
