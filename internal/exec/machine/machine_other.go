//go:build !linux

package machine

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// load reads a struct loadavg: three averages of 32 bits in fixed point, and
// then their scale in a long.
func load() (float64, error) {
	const sizeOn64Bits, scaleOffset = 24, 16
	raw, err := unix.SysctlRaw("vm.loadavg")
	if err != nil {
		return 0, err
	}
	if len(raw) != sizeOn64Bits {
		return 0, errors.New("vm.loadavg has an unknown layout")
	}
	return float64(binary.NativeEndian.Uint32(raw)) / float64(binary.NativeEndian.Uint64(raw[scaleOffset:])), nil
}

func availableMemory() (int64, error) { return 0, errors.New("only Linux tells it") }

// usableMemory is all that the machine has, since only Linux tells what is available.
func usableMemory() (int64, error) {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		bytes, err = unix.SysctlUint64("hw.physmem")
	}
	return int64(bytes), err
}

// MemoryKills is known only on Linux.
func MemoryKills() int64 { return 0 }
