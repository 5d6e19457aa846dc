package strict

import "strings"

// Diff is [Filter.Text] for a unified diff of source code, where arguments and
// assignments are the point. The diff accounts for the names that it removes, but
// not for its values: the fix may have been to replace a secret.
func (f *Filter) Diff(diff string) string {
	s := scanner{text: diff}
	f.find(&s, WithDiff(f.origins, diff))
	return s.replaced()
}

// changedSource is the origins of a crash with those of a diff.
type changedSource struct {
	crash Origins
	code  Code
	data  Data
}

func (c *changedSource) InCode(term string) bool { return c.code.Has(term) || c.crash.InCode(term) }
func (c *changedSource) InData(term string) bool { return c.data.Has(term) || c.crash.InData(term) }

// WithDiff adds a unified diff to the origins of a crash.
func WithDiff(crash Origins, diff string) Origins {
	c := &changedSource{crash: crash}
	dialect, isKnown := Settings, false
	for line := range strings.Lines(diff) {
		switch {
		case strings.HasPrefix(line, "--- a/"), strings.HasPrefix(line, "+++ b/"):
			c.code.AddNames(line)
			dialect, isKnown = DialectOf(strings.TrimSpace(line))
		case !isKnown || dialect == Settings:
			c.code.AddSource(line[1:], Settings)
			c.data.AddFile(line[1:])
		default:
			c.code.AddSource(line[1:], dialect)
			c.data.addAssigned(line[1:])
		}
	}
	return c
}
