package jobserver

import (
	"slices"
	"strings"
)

// Variable is the one through which programs learn of a pool.
const Variable = "MAKEFLAGS"

// escapedSpace stands in for a space within a word while words are taken apart.
const escapedSpace = "\x00"

// split separates make's options from the variables that follow them.
func split(makeflags string) (options []string, variables string) {
	before, after, found := strings.Cut(" "+makeflags, " -- ")
	if found {
		variables = " -- " + after
	}
	options = strings.Fields(strings.ReplaceAll(before, `\ `, escapedSpace))
	return options, variables
}

// cutAddress knows the option by its name in make 4.2 and later, and before.
func cutAddress(option string) (address string, found bool) {
	name, address, _ := strings.Cut(option, "=")
	return address, name == "--jobserver-auth" || name == "--jobserver-fds"
}

// addressIn returns the last pool that is named, which is the one that counts.
func addressIn(makeflags string) string {
	options, _ := split(makeflags)
	for _, option := range slices.Backward(options) {
		if address, found := cutAddress(option); found {
			return strings.ReplaceAll(address, escapedSpace, " ")
		}
	}
	return ""
}

// withPool returns makeflags with these options in place of any limit or pool.
func withPool(makeflags, pool string) string {
	options, variables := split(makeflags)
	options = slices.DeleteFunc(options, func(option string) bool {
		_, isPool := cutAddress(option)
		name := strings.TrimRight(option, "=0123456789")
		return isPool || name == "-j" || name == "--jobs" || name == "" // the number of "-j 4"
	})
	return strings.ReplaceAll(strings.Join(options, " "), escapedSpace, `\ `) + " " + pool + variables
}
