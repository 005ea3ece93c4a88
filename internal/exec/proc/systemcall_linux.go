//go:build (amd64 || arm64) && !purego

package proc

import "unsafe"

// systemCall is one step of a child. Unless it is optional, any result but want
// ends the child.
type systemCall struct {
	number   uintptr
	args     [4]argument
	want     uintptr
	optional bool
}

// argument has one of its fields set, and the assembly passes their sum. They
// are apart so that Go knows an address for one, and keeps it valid.
type argument struct {
	value   uintptr
	address unsafe.Pointer
}

func valueArg(value uintptr) argument { return argument{value: value} }

func addressArg[T any](address *T) argument { return argument{address: unsafe.Pointer(address)} }

func call(number uintptr, args ...argument) systemCall {
	c := systemCall{number: number}
	copy(c.args[:], args)
	return c
}

func (c systemCall) giving(want uintptr) systemCall {
	c.want = want
	return c
}

func (c systemCall) ifPossible() systemCall {
	c.optional = true
	return c
}
