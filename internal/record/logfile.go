package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// takeOver makes an opened file ready for a new run: locked, checked, private
// and ending in a whole line. It changes nothing until the checks have passed.
// The salt is empty for a new log, and the history is read only to resume.
func takeOver(file *os.File, resume bool) (salt string, past history, err error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", past, err
	case info.Mode().IsRegular():
	case resume:
		return "", past, hint.Errorf("give --log an ordinary file", "cannot resume from %s: it is a pipe or a device", file.Name())
	default:
		return "", past, nil
	}
	if err := lock(file); err != nil {
		return "", past, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", past, err
	}
	salt, err = readSalt(file.Name(), io.NewSectionReader(file, 0, size))
	if err != nil {
		return "", past, err
	}
	if resume {
		past, err = readHistory(file.Name(), io.NewSectionReader(file, 0, size))
		if err != nil {
			return "", past, err
		}
	}
	// Some file systems have no modes, and only an owner may change one.
	_ = file.Chmod(info.Mode().Perm() &^ 0o077)
	return salt, past, cannotWrite("run log", mendLastLine(file, size))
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

// cannotWrite says which of the reports err is about. It passes nil through.
func cannotWrite(what string, err error) error {
	if err == nil {
		return nil
	}
	return hint.Errorf("name a file that you may write, in a directory that exists and has room",
		"cannot write the %s: %w", what, err)
}
