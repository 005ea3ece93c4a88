package job

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/text/shell"
)

// Parts is a set of the things in a job that decide its result.
type Parts uint16

// The parts. Whatever is in none, such as a timeout, can change without making a job run again.
const (
	Name Parts = 1 << iota
	Command
	Directory
	Shell
	// Variables are the job's own.
	Variables
	// Options are those of command.Options that have an effect.
	Options
	Input
	// Inherited are those of InheritedVariables.
	Inherited
	// Patterns are the texts of the job's inputs and outputs, and not the files that they match.
	Patterns
)

// Logged are the parts by which a run log knows a job. Their digest is stored,
// so neither this set nor the way in which they are written can change.
const Logged = Name | Command | Directory | Shell | Variables | Options | Input

// partNames complete the phrase "its … changed".
var partNames = map[Parts]string{
	Name: "name", Command: "command", Directory: "directory", Shell: "shell", Variables: "variables",
	Options: "arguments or options", Input: "standard input", Inherited: "variables", Patterns: "inputs or outputs",
}

// Digest is the first half of a SHA-256.
type Digest [16]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Digest hashes a salt and the chosen parts of the job.
func (j *Job) Digest(salt string, parts Parts) Digest {
	has := func(part Parts) bool { return parts&part != 0 }
	var name, cmd, dir, shell string
	var argv, env []string
	if has(Name) {
		name = j.Name
	}
	if has(Command) && j.Argv != nil {
		argv = j.Argv // Cmd is then only a description, which a later version may word differently.
	} else if has(Command) {
		cmd = j.Cmd
	}
	if has(Directory) {
		dir = j.Dir
	}
	if has(Shell) {
		shell = j.Shell
	}
	if has(Variables) {
		env = sortedByName(j.Env)
	}
	data := appendList(make([]byte, 0, 256), salt, name, cmd, dir, shell)
	data = appendList(appendList(data, argv...), env...)

	// The rest are labelled, and left out where they are not set, so that a new one changes no digest.
	if has(Options) {
		for _, setting := range j.Settings() {
			if setting.HasEffect {
				data = appendLabelled(data, setting.Key, setting.Values...)
			}
		}
	}
	if has(Input) && j.Stdin != nil {
		data = appendLabelled(data, "stdin", j.Stdin.Digest())
	}
	if has(Inherited) {
		data = appendLabelled(data, "inherited", j.InheritedVariables()...)
	}
	if has(Patterns) {
		data = appendLabelled(appendLabelled(data, "inputs", j.Inputs...), "outputs", j.Outputs...)
	}
	return digestOf(data)
}

// InheritedVariables returns NAME=value for each variable of this process that decides the job's
// result: those among its inputs, and those that its command names and it does not set itself.
func (j *Job) InheritedVariables() (pairs []string) {
	var names []string
	if strings.Contains(j.Cmd, "$") || strings.Contains(j.Cmd, "printenv") {
		names = slices.DeleteFunc(shell.Parse(j.Cmd).Variables(), func(name string) bool {
			sets := func(pair string) bool { return strings.HasPrefix(pair, name+"=") }
			return saysOnlyWhere(name) || slices.ContainsFunc(j.Env, sets)
		})
	}
	for _, input := range j.Inputs {
		if name := tree.Variable(input); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if value, isSet := os.LookupEnv(name); isSet {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// saysOnlyWhere is true of taskq's own variables, and of those that differ from checkout to checkout.
func saysOnlyWhere(name string) bool {
	return strings.HasPrefix(name, "TASKQ_") ||
		slices.Contains([]string{"PWD", "OLDPWD", "HOME", "PATH", "TMPDIR"}, name)
}

// Scripts returns the paths, from the job's directory, that its command may run. They need not exist.
func (j *Job) Scripts() []string { return shell.Parse(j.Cmd).Files() }

// sortedByName is stable, because the last of two values for a variable is the one that counts.
func sortedByName(pairs []string) []string {
	if len(pairs) < 2 {
		return pairs
	}
	return slices.SortedStableFunc(slices.Values(pairs), func(a, b string) int {
		nameA, _, _ := strings.Cut(a, "=")
		nameB, _, _ := strings.Cut(b, "=")
		return strings.Compare(nameA, nameB)
	})
}

func appendLabelled(data []byte, label string, texts ...string) []byte {
	return appendList(data, append([]string{label}, texts...)...)
}

// appendList writes each length, so that no two lists give the same bytes.
func appendList(data []byte, texts ...string) []byte {
	data = binary.AppendUvarint(data, uint64(len(texts)))
	for _, text := range texts {
		data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
	}
	return data
}

func digestOf(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(sum[:])
}

// Key holds a digest for each of some parts, and so can tell which has changed.
// It holds no text of the job, since a variable may be a secret.
type Key []KeyPart

// KeyPart is one named digest of a Key.
type KeyPart struct {
	Name   string
	Digest Digest
}

// Key takes single parts, in the order in which their changes are to be named.
func (j *Job) Key(parts ...Parts) Key {
	key := make(Key, len(parts))
	for i, part := range parts {
		key[i] = KeyPart{partNames[part], j.Digest("", part)}
	}
	return key
}

// With returns the key and one more part, for what the job does not know of itself.
func (k Key) With(name string, texts ...string) Key {
	return append(slices.Clip(k), KeyPart{name, digestOf(appendList(nil, texts...))})
}

// Change says how the key differs from an earlier one, as in "its shell changed", or is "".
func (k Key) Change(past Key) string {
	for i, part := range k {
		if i >= len(past) || part != past[i] {
			return "its " + part.Name + " changed"
		}
	}
	if len(past) > len(k) {
		return "its " + past[len(k)].Name + " changed"
	}
	return ""
}

// ProbeKey is the same for all jobs in which one of Probes means the same. Programs read
// variables whose names are in capitals. Any other, such as a matrix's, counts only if the command names
// it or runs a script, so that all the members of a matrix can share one cc --version.
func (j *Job) ProbeKey(probe string) string {
	parts, script := []string{probe, j.Dir, j.Shell}, shell.Parse(probe)
	named, runsScript := script.Variables(), len(script.Files()) > 0
	for _, pair := range sortedByName(j.Env) {
		name, _, _ := strings.Cut(pair, "=")
		if runsScript || name == strings.ToUpper(name) || slices.Contains(named, name) {
			parts = append(parts, pair)
		}
	}
	return strings.Join(parts, "\x00")
}
