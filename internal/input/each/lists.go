package each

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

const (
	stdinPath = "-"
	// mostHeldBytes bounds a file that is combined with other lists, and so is held in memory.
	mostHeldBytes = 256 << 20
	// itemOverhead is about what holding a value takes beside its text.
	itemOverhead = 64
)

// list is the items after ::: or, if path is set, those of a file.
type list struct {
	words []string
	path  string
	// paired is set if the list advances together with the one before.
	paired bool
}

func (l list) isFile() bool { return l.path != "" }

func (l list) name() string {
	switch {
	case !l.isFile() && l.paired:
		return "the list after :::+"
	case !l.isFile():
		return "the list after :::"
	case l.path == stdinPath:
		return "stdin"
	}
	return l.path
}

// IsListMark reports whether word ends the command and begins a list.
func IsListMark(word string) bool {
	return word == ":::" || word == ":::+" || word == "::::" || word == "::::+"
}

// splitOperands separates the command from the lists. With no list, the items come from stdin.
func splitOperands(operands, files []string) (command []string, lists []list, err error) {
	untilMark := func() (words []string) {
		for len(operands) > 0 && !IsListMark(operands[0]) {
			words, operands = append(words, operands[0]), operands[1:]
		}
		return words
	}
	addFiles := func(mark string, paths []string) error {
		if len(paths) == 0 || slices.Contains(paths, "") {
			return hint.Errorf("name a file of items, or - for stdin", "%s needs a file", mark)
		}
		for _, path := range paths {
			lists = append(lists, list{path: path, paired: mark == "::::+"})
		}
		return nil
	}
	if len(files) > 0 {
		err = addFiles("-a", files)
	}
	command = untilMark()
	for len(operands) > 0 && err == nil {
		mark := operands[0]
		operands = operands[1:]
		switch words := untilMark(); {
		case strings.HasSuffix(mark, "+") && lists == nil:
			err = hint.Errorf("give the first list after ::: or ::::, where - stands for stdin",
				"%s has no list before it to pair with", mark)
		case strings.HasPrefix(mark, "::::"):
			err = addFiles(mark, words)
		default:
			lists = append(lists, list{words: words, paired: mark == ":::+"})
		}
	}
	if lists == nil {
		lists = []list{{path: stdinPath}}
	}
	return command, lists, err
}

func (l list) open(stdin io.Reader) (input, error) {
	if l.path == stdinPath {
		return input{io.NopCloser(stdin), l.name()}, nil
	}
	file, err := l.openFile()
	return input{file, l.name()}, err
}

func (l list) openFile() (*os.File, error) {
	file, err := os.Open(l.path)
	if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
		return nil, hint.Errorf("-a and :::: take files that list the items; the items themselves go after :::",
			"cannot read %s: %w", l.path, pathErr.Err)
	}
	return file, nil
}

// combine reads all lists whole, so that a mistake in any is found before the first job.
func (s *Source) combine(stdin io.Reader) (itemReader, error) {
	var groups [][]item
	var before heldList
	columns := 0
	for _, l := range s.lists {
		held, err := s.hold(l, stdin)
		if err == nil && l.paired {
			err = checkPair(before, held)
		}
		if err != nil {
			return nil, err
		}
		if len(held.items) > 0 {
			columns += len(held.items[0].values)
		}
		before = held
		if !l.paired {
			groups = append(groups, held.items)
			continue
		}
		group := groups[len(groups)-1]
		for i, it := range held.items {
			group[i].values = append(group[i].values, it.values...)
		}
	}
	if slices.ContainsFunc(groups, func(items []item) bool { return len(items) == 0 }) {
		return noItems, nil
	}
	if used := s.command.columnsUsed(); s.isTable() && used > columns {
		return nil, hint.Errorf("columns count on from one list to the next",
			"{%d}: there is no such column; the last is {%d}", used, columns)
	}
	return combinations(groups), nil
}

// heldList is a list that has been read whole.
type heldList struct {
	list
	items []item
	// lines counts those of a file, empty ones too.
	lines int
}

// hold reads all items of a list. They have the same number of values, or
// the columns of the next list would shift.
func (s *Source) hold(l list, stdin io.Reader) (heldList, error) {
	held := heldList{list: l}
	for _, word := range l.words {
		held.items = append(held.items, item{values: s.separator.split(word)})
	}
	if l.isFile() {
		in, err := l.open(stdin)
		if err != nil {
			return held, err
		}
		defer in.Close()
		if err := held.readAll(s.rows(in)); err != nil {
			return held, err
		}
	}
	for i, it := range held.items {
		if cells := len(held.items[0].values); len(it.values) != cells {
			return held, hint.Errorf("give every row all its cells, even empty ones",
				"%s: item %d has %d cells, but the first has %d", l.name(), i+1, len(it.values), cells)
		}
	}
	return held, nil
}

func (h *heldList) readAll(next itemReader) error {
	for size := 0; size <= mostHeldBytes; {
		it, err := next()
		if errors.Is(err, io.EOF) {
			h.lines = it.line
			return nil
		}
		if err != nil {
			return err
		}
		for _, value := range it.values {
			size += len(value) + itemOverhead
		}
		h.items = append(h.items, it)
	}
	return hint.Errorf("make it the only list, which is read as the jobs run",
		"%s takes more than the limit of 256 MiB to hold", h.name())
}

// checkPair reports lists whose items may not belong together.
func checkPair(first, second heldList) error {
	count := len(first.items)
	if count != len(second.items) {
		return hint.Errorf("give each item a partner, or drop the + for all combinations",
			"paired lists differ in length: %s has %s, and %s has %d",
			first.name(), phrase.Count(count, "item"), second.name(), len(second.items))
	}
	if count == 0 || first.lines < second.items[count-1].line || second.lines < first.items[count-1].line {
		return nil
	}
	// Each file has a line for every item of the other. So they may be meant to
	// pair line by line, which skipping an empty one would upset.
	for i, it := range second.items {
		if line := first.items[i].line; line != it.line {
			return hint.Errorf("empty lines are skipped; for empty values, use one table and --tsv",
				"line %d is empty in only one of %s and %s", min(line, it.line), first.name(), second.name())
		}
	}
	return nil
}

// combinations gives one item of each group, the last group varying fastest.
func combinations(groups [][]item) itemReader {
	count := uint64(0)
	return func() (it item, _ error) {
		rest := count
		for _, group := range slices.Backward(groups) {
			it.values = slices.Concat(group[rest%uint64(len(group))].values, it.values)
			rest /= uint64(len(group))
		}
		if count++; rest > 0 {
			return item{}, io.EOF
		}
		return it, nil
	}
}
