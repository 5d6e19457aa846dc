package git

// Varint reads the variable-length number at the start of data, as an index or a
// reftable has it, and says how many bytes that took. Damage can make it negative.
func Varint(data []byte) (n, length int) {
	const more, longest = 0x80, 10
	for _, b := range data[:min(len(data), longest)] {
		n, length = n<<7|int(b&^more), length+1
		if b&more == 0 {
			break
		}
		n++
	}
	return n, length
}
