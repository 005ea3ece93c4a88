package manual

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// bashScript works with the bash 3.2 of macOS, and without bash-completion.
const bashScript = `# bash completion for taskq

# Bash also breaks words at = and :. This puts them together again, in typed.
_taskq_split() {
	local line=${COMP_LINE:0:COMP_POINT} word i
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
			typed+=('')
		fi
		line=${line#"${line%%%%[![:space:]]*}"} word=${COMP_WORDS[i]}
		if ((i == COMP_CWORD)); then
			word=$line
		fi
		typed[${#typed[@]} - 1]+=$word line=${line#"$word"}
	done
}

_taskq() {
	local typed=() words= flags= valued= offer= operands= i
	_taskq_split
	local last=$((${#typed[@]} - 1))
	local cur=${typed[last]} prev=${typed[last - 1]}
	if [[ $cur == --*=* ]]; then
		prev=${cur%%%%=*} cur=${cur#*=}
	fi
	cur=${cur#[\"\']}
	if ((last == 1)); then
		words='%s' flags='--help --version'
	else
		case ${typed[1]} in
%s		esac
	fi

	if [[ $operands == program ]]; then
		# The flags end at the program, and its arguments are its own.
		for ((i = 2; i < last; i++)); do
			case ${typed[i]} in
			-*) [[ " $valued " == *" ${typed[i]} "* ]] && ((i++)) ;;
			*) flags= valued= words= operands=file ;;
			esac
		done
	fi
	if [[ " $valued " != *" $prev "* ]]; then
		offer=$operands
		if [[ $cur == -* ]]; then
			words=$flags offer=
		fi
	fi

	# Bash replaces only $2, the part after the last break.
	local kept=${cur%%"$2"} match
	COMPREPLY=()
	if [[ $offer == job* ]]; then
		local before=("${typed[@]:1:last-1}")
		while IFS= read -r match; do
			match=${match#"${kept//\\/}"}
			# A name is quoted for the shell, unless a quote is open already.
			[[ ${typed[last]} == [\"\']* ]] || printf -v match %%q "$match"
			COMPREPLY+=("${match//\\,/,}")
		done < <(command taskq ` + JobQuery + ` "${before[@]//[\\\"\']/}" "${cur//\\/}" 2>/dev/null)
		[[ $offer == job || ${#COMPREPLY[@]} != 0 ]] && return
		offer=file
	fi
	if [[ $offer == file || $offer == directory || $offer == program && $cur == */* ]]; then
		compopt -o filenames 2>/dev/null
	fi
	while IFS= read -r match; do
		if [[ $kept && $offer && -d $match ]]; then
			match+=/
			compopt -o nospace 2>/dev/null
		fi
		COMPREPLY+=("${match#"${kept//\\/}"}")
	done < <(case $offer in
		(file | directory) compgen -A "$offer" -- "$cur" ;;
		(program) compgen -c -- "$cur" ;;
		(*) compgen -W "$words" -- "$cur" ;;
		esac)
}

complete -F _taskq taskq
`

const bashCase = `		%s)
			flags='%s'
			valued='%s'
			%s
			case $prev in
%s			esac
			;;
`

// Bash returns the completion script for bash.
func Bash(commands []*cli.Command) string {
	var names []string
	var cases strings.Builder
	for _, c := range commands {
		names = append(names, c.Name)
		flags, values := "--help", ""
		for _, f := range flagsOf(c) {
			flags += " --" + f.Long
			if f.TakesValue() {
				pattern := strings.Join(f.spellings(), " | ")
				values += fmt.Sprintf("\t\t\t%s) %s ;;\n", pattern, bashOffer("offer", f.Takes, f.Choices))
			}
		}
		kind, choices := operandsOf(c)
		fmt.Fprintf(&cases, bashCase, c.Name, flags, valuedFlags(c), bashOffer("operands", kind, choices), values)
	}
	return fmt.Sprintf(bashScript, strings.Join(names, " "), cases.String())
}

func bashOffer(variable string, kind Kind, choices []string) string {
	switch kind {
	case Job:
		return variable + "=job"
	case FileOrJob:
		return variable + "=job-or-file"
	case File, Address:
		return variable + "=file"
	case Directory:
		return variable + "=directory"
	case Program:
		return variable + "=program"
	}
	return "words='" + strings.Join(choices, " ") + "'"
}
