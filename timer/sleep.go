package timer

import (
	"context"
	"time"
)

// Sleep waits for so long, and reports whether ctx has lasted.
func Sleep(ctx context.Context, length time.Duration) (awake bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
