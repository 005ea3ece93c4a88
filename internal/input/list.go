package input

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
)

// List writes a line for each job, or matrix of jobs, with its description.
func (in *Input) List(w io.Writer) error {
	if in.Stream != nil {
		if err := in.collect(); err != nil {
			return err
		}
		in.Selected = job.NewGraph(in.Jobs).All()
	}
	jobs := in.Selected
	isDefault := map[string]bool{}
	for _, name := range in.Default {
		isDefault[name] = true
	}
	var rows [][2]string
	width := 0
	for len(jobs) > 0 {
		name, about, members := cmp.Or(jobs[0].Matrix, jobs[0].Title()), jobs[0].Desc, 1
		for members < len(jobs) && jobs[0].Matrix == name && jobs[members].Matrix == name {
			members++
		}
		if members > 1 {
			about += fmt.Sprintf(" (%d jobs, such as %s)", members, jobs[0].Name)
		}
		jobs = jobs[members:]
		if isDefault[name] {
			about += " (default)"
		}
		row := [2]string{oneLine(name), oneLine(about)}
		rows, width = append(rows, row), max(width, min(uniseg.StringWidth(row[0]), widestName))
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		gap := strings.Repeat(" ", 2+max(0, width-uniseg.StringWidth(row[0])))
		fmt.Fprintln(out, strings.TrimRight(row[0]+gap+row[1], " "))
	}
	return out.Flush()
}

// widestName keeps one long name from pushing every description off the screen.
const widestName = 32

// oneLine also keeps the terminal's controls out of text.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// Names returns the names in a jobfile that begin with prefix. The members of a
// matrix are among them only once the prefix goes beyond the matrix's own name.
func (in *Input) Names(prefix string) (names []string) {
	for i := range in.Jobs {
		job := &in.Jobs[i]
		name := job.Name
		if matrix := job.Matrix; matrix != "" && len(prefix) <= len(matrix) {
			name = matrix
		}
		if name != "" && strings.HasPrefix(name, prefix) && !strings.ContainsFunc(name, unicode.IsControl) {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// Peek reads a jobfile for its names, and gives no jobs if that fails. It opens
// only a regular file, since reading a pipe would block, or take another's input.
func Peek(path string) *Input {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == "-" {
		return &Input{}
	}
	if isProcfile(path) {
		return peekProcfile(path)
	}
	if in, err := Open(path, YAML, jobfile.Defaults{}); err == nil {
		return in
	}
	return &Input{}
}

// HasJob reports whether a jobfile has a job or a matrix of that name.
func (in *Input) HasJob(name string) bool { return slices.Contains(in.Names(name), name) }
