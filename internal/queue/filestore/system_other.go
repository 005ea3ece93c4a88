//go:build !linux

package filestore

import (
	"errors"
	"os"
	"time"
)

// lockTime needs Linux's locks on open files. Elsewhere every heartbeat sets the file's time.
func lockTime(*os.File, time.Time) error { return errors.ErrUnsupported }

func lockedTime(string) time.Time { return time.Time{} }

func splitCachedHead(*os.File) {}
