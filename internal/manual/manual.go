// Package manual turns descriptions of taskq's commands into a man page and
// shell completions. It knows nothing of what the commands do, or of how their
// flags are parsed.
//
// The completion scripts hold every word they can offer and never call taskq,
// so Tab cannot start a job.
package manual

// Command describes one of taskq's commands.
type Command struct {
	Name, Summary string
	// Synopsis has a line for each form of the command.
	Synopsis string
	// Description is paragraphs, in which indented lines are shown as they are.
	Description string
	Flags       []Flag
	Operands    Values
}

// Flag describes one flag of a command.
type Flag struct {
	// Long and Short have no dashes. Short may be empty.
	Long, Short string
	// Placeholder names the value, and is empty for a flag that takes none.
	Placeholder string
	Usage       string
	Values      Values
}

// Values is what can be offered for an operand or for a flag's value.
type Values struct {
	// Words hold nothing that a shell would have to quote.
	Words []string
	Files bool
	// Program marks operands that are a program and its own arguments.
	Program bool
}

// spellings returns the flag as it is typed, the short form first.
func (f Flag) spellings() []string {
	if f.Short == "" {
		return []string{"--" + f.Long}
	}
	return []string{"-" + f.Short, "--" + f.Long}
}

// valuedFlags returns the spellings of the flags that take a value.
func (c Command) valuedFlags() []string {
	var spellings []string
	for _, f := range c.Flags {
		if f.Placeholder != "" {
			spellings = append(spellings, f.spellings()...)
		}
	}
	return spellings
}
