package trace

import "testing"

func TestAPytestSummaryKeepsSeparatorsInsideParameters(t *testing.T) {
	for entry, want := range map[string][2]string{
		"t.py::Cart::test_cast[a::text] - assert 1 == 2": {"Cart.test_cast[a::text]", "assert 1 == 2"},
		"t.py::test_sum[a - b] - KeyError: 'a - b'":      {"test_sum[a - b]", "KeyError: 'a - b'"},
		"t.py::test_sum[a - b]":                          {"test_sum[a - b]", ""},
		"t.py::test_sum - assert x[0] - 1 == 2":          {"test_sum", "assert x[0] - 1 == 2"},
	} {
		file, test, message, explained := splitPytestEntry(entry)
		if file != "t.py" || [2]string{test, message} != want || explained != (message != "") {
			t.Errorf("%s: got %q, %q and %q", entry, file, test, message)
		}
	}
}
