package target

import "io"

// blockSize divides a page, so a block is either all readable or not at all.
const blockSize = 512

// Cached returns a view of the memory for one walk, during which it does not change.
// A walk reads many neighbouring words, and each would be a system call.
func (m Memory) Cached() Memory {
	return Memory{blockCache{m.ReaderAt, make(map[int64][]byte)}}
}

type blockCache struct {
	source io.ReaderAt
	blocks map[int64][]byte // by address
}

func (c blockCache) ReadAt(p []byte, address int64) (int, error) {
	start := address &^ (blockSize - 1)
	within := int(address - start)
	if within+len(p) > blockSize {
		return c.source.ReadAt(p, address)
	}
	block, known := c.blocks[start]
	if !known {
		block = make([]byte, blockSize)
		if n, _ := c.source.ReadAt(block, start); n < blockSize { // as at the end of a core that was cut short
			return c.source.ReadAt(p, address)
		}
		c.blocks[start] = block
	}
	return copy(p, block[within:]), nil
}
