package tombstone

import "encoding/json"

// Signal is a signal's name, such as "SIGSEGV". The empty name is null in JSON.
type Signal string

// MarshalJSON implements [json.Marshaler].
func (s Signal) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}
