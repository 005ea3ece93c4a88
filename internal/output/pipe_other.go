//go:build !linux

package output

import "os"

// widenPipe does nothing: only Linux lets a program size a pipe.
func widenPipe(*os.File) {}
