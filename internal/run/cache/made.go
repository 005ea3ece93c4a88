package cache

import (
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/state"
)

// Ledger keeps what a job has made or had restored. Nothing else is ever removed.
type Ledger struct {
	Records *state.Dir
	Name    string
}

// contents has, by path, a text that differs unless the file, link or directory is the same.
type contents map[string]string

const (
	directory = "directory"
	// unsure stands in a ledger for what was there before the job's last run, and may be from an earlier one.
	unsure = "?"
	// rewritten precedes the content of what was there before a run that wrote all of its outputs.
	rewritten = "rewritten "
)

func contentsOf(m cas.Manifest) contents {
	all := make(contents, len(m.Files))
	for _, dir := range m.Dirs {
		all[dir] = directory
	}
	for link, target := range m.Links {
		all[link] = "link to " + target
	}
	for _, file := range m.Files {
		all[file.Path] = file.Digest.String()
	}
	return all
}

// Forget comes before the job runs, with the cache or without, since a run may make anything.
func (l Ledger) Forget() { l.Records.Remove(l.Name) }

// sort returns those of the present paths that the job has made, and that nobody has changed
// since; those that it has rewritten, likewise; and the files and links of which neither is
// known. The rest are someone else's.
func (l Ledger) sort(present contents) (made, rewrote, doubtful []string) {
	data, recorded := l.Records.Read(l.Name), contents{}
	for fields := strings.Split(string(data), "\x00"); len(fields) >= 2; fields = fields[2:] {
		name, content := fields[0], fields[1]
		if content == unsure || strings.TrimPrefix(content, rewritten) == present[name] {
			recorded[name] = content
		}
	}
	for name, content := range present {
		switch {
		case recorded[name] == content:
			made = append(made, name)
		case strings.HasPrefix(recorded[name], rewritten):
			rewrote = append(rewrote, name)
		case content != directory && (data == nil || recorded[name] == unsure):
			doubtful = append(doubtful, name)
		}
	}
	slices.Sort(made)
	return made, rewrote, doubtful
}

func (l Ledger) write(lists ...contents) {
	var data []byte
	for _, list := range lists {
		for name, content := range list {
			data = append(data, name+"\x00"+content+"\x00"...)
		}
	}
	_ = l.Records.Write(l.Name, data) // Those files then stay.
}
