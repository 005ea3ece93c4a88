package command

import (
	"strconv"
	"strings"
)

// In Argv these stand for the number of the slot, which is known only when the
// job starts. No real argument can hold a NUL.
const (
	SlotMark         = "\x00"
	SlotFromZeroMark = "\x00\x01\x00"
)

// WithSlot returns an argument with its marks filled in.
func WithSlot(argument string, slot int) string {
	if !strings.Contains(argument, SlotMark) {
		return argument
	}
	argument = strings.ReplaceAll(argument, SlotFromZeroMark, strconv.Itoa(slot-1))
	return strings.ReplaceAll(argument, SlotMark, strconv.Itoa(slot))
}
