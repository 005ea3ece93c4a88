package runlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// lockAndCheck returns the log's salt, which a new log, a pipe and a device lack.
func lockAndCheck(file *os.File) (salt string, isFile bool, err error) {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", false, err
	}
	if err := lock(file); err != nil {
		return "", true, err
	}
	salt, err = readSalt(file.Name(), io.NewSectionReader(file, 0, math.MaxInt64))
	return salt, true, err
}

// prepareToAppend makes the file private, and has it end in a whole line.
func prepareToAppend(file *os.File) error {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	// Some file systems have no modes, and only an owner may change one.
	_ = file.Chmod(info.Mode().Perm() &^ 0o077)
	return mendLastLine(file, info.Size())
}

func lock(file *os.File) error {
	// A killed taskq's lock lasts until the child it was starting has called exec.
	const timeout = 250 * time.Millisecond
	for began := time.Now(); ; time.Sleep(timeout / 25) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return &os.PathError{Op: "lock", Path: file.Name(), Err: err}
		case time.Since(began) > timeout:
			return hint.Errorf("wait for that run to end, or give --log another file",
				"%s is in use by another taskq", file.Name())
		}
	}
}

func readSalt(path string, r io.Reader) (string, error) {
	in := bufio.NewReader(r)
	if err := checkBeginning(path, in); err != nil {
		return "", err
	}
	line, err := in.ReadBytes('\n')
	switch torn := errors.Is(err, io.EOF); {
	case err != nil && !torn:
		return "", err
	case torn && !json.Valid(line):
		return "", nil
	}
	h, err := parseHeader(path, 1, line)
	return h.Salt, err
}

// mendLastLine cuts off a torn last line, or ends one that lacks only its newline.
func mendLastLine(file *os.File, size int64) error {
	var line []byte
	for span := int64(4096); ; span *= 2 {
		tail := make([]byte, min(span, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return err
		}
		if i := bytes.LastIndexByte(tail, '\n'); i >= 0 || span >= size {
			line = tail[i+1:]
			break
		}
	}
	switch {
	case len(line) == 0:
		return nil
	case json.Valid(line):
		_, err := file.WriteString("\n")
		return err
	}
	return file.Truncate(size - int64(len(line)))
}
