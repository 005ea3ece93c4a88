package shared

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"strconv"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

// An entry is stored as an ActionResult of Bazel's remote execution API, since servers such as
// bazel-remote take nothing else. Its output files list the blobs, so that the server can tell
// when one is gone. Its raw stdout is a checksum and then the entry. These are the numbers of the fields.
const (
	resultOutputFile, resultStdout = 2, 5
	filePath, fileDigest           = 1, 2
	digestHash, digestSize         = 1, 2
)

// These are the wire types of protocol buffers. The library is not used, as it would slow every start of taskq.
const wireNumber, wireBytes = 0, 2

func encodeEntry(key tree.Digest, entry []byte, blobs []cas.Blob) (result []byte) {
	for i, blob := range blobs {
		digest := appendField(nil, digestHash, []byte(blob.Digest.String()))
		digest = binary.AppendUvarint(append(digest, digestSize<<3|wireNumber), uint64(blob.Size))
		file := appendField(appendField(nil, filePath, []byte(strconv.Itoa(i))), fileDigest, digest)
		result = appendField(result, resultOutputFile, file)
	}
	return appendField(result, resultStdout, append(checksum(key, entry), entry...))
}

func appendField(message []byte, field byte, value []byte) []byte {
	return append(binary.AppendUvarint(append(message, field<<3|wireBytes), uint64(len(value))), value...)
}

// checksum covers the key, so that an entry is of no use under another.
func checksum(key tree.Digest, entry []byte) []byte {
	sum := sha256.Sum256(append(key[:], entry...))
	return sum[:]
}

// decodeEntry passes over other fields, since a server may add its own.
func decodeEntry(key tree.Digest, result []byte) ([]byte, error) {
	for len(result) > 0 {
		tag, tagLength := binary.Uvarint(result)
		number, numberLength := binary.Uvarint(result[max(tagLength, 0):])
		if tagLength <= 0 || numberLength <= 0 {
			break
		}
		result = result[tagLength+numberLength:]
		if tag&7 == wireNumber {
			continue
		}
		if tag&7 != wireBytes || number > uint64(len(result)) {
			break
		}
		value := result[:number]
		if tag>>3 == resultStdout && number >= sha256.Size {
			if entry := value[sha256.Size:]; bytes.Equal(value[:sha256.Size], checksum(key, entry)) {
				return entry, nil
			}
		}
		result = result[number:]
	}
	return nil, errDamaged
}
