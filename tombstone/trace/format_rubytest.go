package trace

import "strings"

// rubyTest reads the failures from Minitest or RSpec:
//
//	Failure:                                 Failure/Error: expect(total).to eq(12)
//	CartTest#test_total [test_cart.rb:4]:    # ./spec/cart_spec.rb:4:in 'block'
//	Expected: 12
type rubyTest struct{}

func init() { register(rubyTest{}) }

func (rubyTest) clues() []clue {
	return []clue{{"Failure:", 0}, {"Failure:\n", tierFatal}, {"Error:", 0}, {"Failure/Error:", tierFatal}}
}

func (rubyTest) read(o *output, i int) *report {
	r := &report{runtime: "ruby", rank: rankTest, inSeries: true, start: i}
	if source, ok := strings.CutPrefix(o.trimmed(i), "Failure/Error:"); ok {
		if hasAnyPrefix(source, " ?assert", " {error,", " {exit,", " {throw,") { // rebar3 copies this layout
			return nil
		}
		r.start, r.end = i-1, o.blockEnd(i, 2)
		_, r.test, _ = strings.Cut(o.line(i-1), ") ")
		if indentOf(o.line(i)) == 0 { // outside an example, as when a file is loaded
			const reach = 30
			_, r.end = rubyFrames(o, o.next(i, reach, startsWith("# ")))
		}
		stack := o.next(i, r.end-i, startsWith("# "))
		r.frames, _ = rubyFrames(o, stack)
		r.message = sentence("", o.slice(i+1, stack))
		if r.message == "" {
			r.message = source
		}
		if name, message, ok := splitError(r.message); ok && isUpper(name[0]) {
			r.name, r.message = name, message
		}
		return r
	}
	title, titled := strings.CutSuffix(o.line(i+1), ":")
	if !isMinitestHeading(o.line(i)) || !titled || !strings.Contains(title, "#test") {
		return nil
	}
	test, place, asserted := strings.Cut(title, " [")
	r.test, r.message, r.end = test, o.line(i+2), o.until(i, isBlank)
	if asserted {
		file, line, _ := splitPlace(strings.TrimSuffix(place, "]"))
		r.frames = []Frame{o.frame("", file, line)}
	} else {
		r.name, r.message, _ = splitError(r.message)
		// A message can have blank lines, as Ruby's own do above the source that they quote.
		const maxMessageLines = 60
		stack := o.next(i+3, maxMessageLines, func(line string) bool { return isMinitestHeading(line) || isMinitestFrame(line) })
		if isMinitestFrame(o.line(stack)) {
			r.frames, r.end = rubyFrames(o, stack)
		}
	}
	return r
}

func isMinitestHeading(line string) bool {
	return isOneOf(strings.TrimLeft(line, " 0123456789)"), "Failure:", "Error:")
}

func isMinitestFrame(line string) bool { return indentOf(line) > 0 && strings.Contains(line, ":in ") }
