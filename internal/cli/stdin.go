package cli

import (
	"os"

	"golang.org/x/term"
)

func stdinIsTerminal() bool { return term.IsTerminal(0) }

func stdinIsPipe() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func stdinIsFile() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode().IsRegular()
}

func stdinIsNull() bool {
	stdin, _ := os.Stdin.Stat()
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(stdin, null)
}
