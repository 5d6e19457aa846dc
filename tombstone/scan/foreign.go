package scan

import "errors"

type facts struct{}

func (s *Scanner) describe(*Record, *fields) error {
	return errors.New("tombstones of other producers are not read yet")
}
