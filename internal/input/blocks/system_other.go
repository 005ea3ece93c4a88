//go:build !linux

package blocks

import "os"

func widenPipe(*os.File) {}

func splice(*os.File, section) (moved int64) { return 0 }
