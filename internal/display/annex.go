package display

import (
	"os"
	"syscall"
)

const (
	// pagesBeforeAnnex is how much a spool puts in the spill file before it asks for an annex.
	pagesBeforeAnnex = 64
	// Annexes take descriptors from the jobs, so there are few, and under a low limit none.
	mostAnnexes, ampleDescriptors = 8, 4096
)

// annex is a file that holds the rest of one large spool. Unlike the pages of the
// spill file, it is never written over, so a pipe can be given it without a copy:
// the pipe then refers to the file's memory until its reader gets that far.
type annex struct {
	file *os.File // nil if the spool has none
	size int64
}

// shortcut passes on a part of a file without reading it, and returns how much of it.
type shortcut func(file *os.File, offset, length int64) (passed int64)

// openAnnex returns none if it cannot, which leaves the spool to the spill file.
func (f *spillFile) openAnnex() annex {
	if f.annexes.Add(1) <= mostAnnexes && hasAmpleDescriptors() {
		if file, err := createNameless(); err == nil {
			return annex{file: file}
		}
	}
	f.annexes.Add(-1)
	return annex{}
}

func hasAmpleDescriptors() bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur >= ampleDescriptors
}

func (f *spillFile) closeAnnex(a annex) {
	if a.file != nil {
		a.file.Close()
		f.annexes.Add(-1)
	}
}

func (a *annex) store(data []byte) error {
	if _, err := a.file.WriteAt(data, a.size); err != nil {
		return err
	}
	a.size += int64(len(data))
	return nil
}

// drain takes turns between direct, if there is one, and emit. So emit sees the
// end of the text, and is the one to deal with a reader that is slow or gone.
func (a *annex) drain(buffer []byte, emit func([]byte), direct shortcut) error {
	for offset := int64(0); offset < a.size; {
		if direct != nil {
			offset += direct(a.file, offset, a.size-offset-1)
		}
		text := buffer[:min(int64(len(buffer)), a.size-offset)]
		if _, err := a.file.ReadAt(text, offset); err != nil {
			return err
		}
		emit(text)
		offset += int64(len(text))
	}
	return nil
}
