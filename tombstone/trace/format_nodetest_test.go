package trace

import "testing"

func TestMochasTAPGivesTheBugThatItsUsualReportDoes(t *testing.T) {
	const stack = "      at total (lib/cart.js:3:9)\n      at Context.<anonymous> (test/cart.js:8:5)\n"
	var fingerprints []string
	for _, text := range []string{
		"  0 passing (4ms)\n  1 failing\n\n  1) cart\n       adds up:\n     TypeError: items is not iterable\n" + stack,
		"not ok 1 cart adds up\n  items is not iterable\n  TypeError: items is not iterable\n" + stack + "# tests 1\n# pass 0\n# fail 1\n1..1\n",
	} {
		f := Failure{Argv: []string{"mocha"}, Cwd: "/srv/shop", ExitCode: 1, Stdout: text}
		d := Diagnose(f)
		if d.ErrorName != "TypeError" || d.Message != "items is not iterable" {
			t.Errorf("got %s: %s from:\n%s", d.ErrorName, d.Message, text)
		}
		fingerprint, _ := Fingerprint(f, d)
		fingerprints = append(fingerprints, fingerprint)
	}
	if fingerprints[0] != fingerprints[1] {
		t.Errorf("got %q", fingerprints)
	}
}

func TestTapesStockTitlesDoNotMakeTwoTestsOneBug(t *testing.T) {
	const check = "not ok 1 should be truthy\n  ---\n    operator: ok\n    expected: true\n    actual:   false\n    at: Test.<anonymous> (/srv/shop/test/cart.js:3:9)\n  ...\n"
	f := Failure{Argv: []string{"tape"}, Cwd: "/srv/shop", ExitCode: 1, Stdout: "# adds\n" + check + "# removes\n" + check}
	if got := fingerprints(f, Diagnose(f)); len(got) != 2 || got[0] == got[1] {
		t.Errorf("got %q", got)
	}
}
