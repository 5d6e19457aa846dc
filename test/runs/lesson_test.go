//go:build unix

package runs

import (
	"strings"
	"testing"
)

func (l *lab) lesson() string { return l.sh("cat lessons/drafts/*.md") }

func (l *lab) breakAndMend() {
	l.write("lib/cart.py", broken)
	l.try(run)
	l.write("lib/cart.py", "def pay():\nreturn order.get('total')\n")
	l.sh(run)
}

func TestFixWritesAFinishedLesson(t *testing.T) {
	l := newLab(t)
	l.breakAndMend()
	l.wantIn(l.sh("fatal-guard fix -m 'Give the total a default.' --cause 'Old orders have no total.'"), "tombstone2draft publish lessons/drafts/")
	written := l.lesson()
	l.wantIn(written, "Give the total a default.", "Old orders have no total.", "+return order.get('total')", "ended with exit code 0", "!TODO")
	l.wantIn(l.sh("MISAKANET_ENDPOINT=http://127.0.0.1:1/mcp tombstone2draft publish --dry-run lessons/drafts/*.md"), "+return order.get(")

	// The source goes nowhere else, and nothing rewrites the lesson.
	l.write("lib/cart.py", broken)
	l.wantIn(l.try("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=$HOME/summary fatal-guard --to-draft -- sh check.sh; cat $HOME/summary"),
		"known fix: Give the total a default.", "!order.get")
	l.wantIn(l.sh("tombstone2draft --last --queue-file $HOME/queue --create-issue; cat $HOME/queue lessons/drafts/*.json"), "Give the total", "!order.get")
	if s := l.show(""); s.KnownFix == nil || s.KnownFix.Text != "Give the total a default." || l.lesson() != written {
		t.Errorf("known fix %+v, and the lesson is now:\n%s", s.KnownFix, l.lesson())
	}
}

func TestFixKeepsWhatWasWrittenAndNeedsNoDiff(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try("fatal-guard --to-draft -- sh check.sh")
	l.wantIn(l.onTerminal(run), "  draft      lessons/drafts/", "!tombstone2draft --last")
	l.sh(`for f in lessons/drafts/*.md; do sed 's/^_TODO: explain.*/I think it is the import./' $f >$HOME/edited; cp $HOME/edited $f; done`)
	l.sh("fatal-guard fix -m 'Run the migration.' --cause 'The column is new.' && fatal-guard fix -m 'Run the migration.'")
	text := l.lesson()
	l.wantIn(text, "I think it is the import.", "The column is new.", "it should end with exit code 0", "!TODO", "!```diff")
	if strings.Count(text, "Run the migration.") != 1 {
		t.Error(text)
	}
	l.wantIn(l.try("fatal-guard fix"), "fix needs -m")
}

func TestASecondFixReplacesOnlyItsOwnWords(t *testing.T) {
	l := newLab(t)
	edit := func(script string) {
		l.sh(`for f in lessons/drafts/*.md; do awk '` + script + `' $f >~/edited; cp ~/edited $f; done`)
	}
	l.write("lib/cart.py", broken)
	l.try(run)
	l.sh("fatal-guard fix -m 'Run the migration.\n\nThen restart.' --cause 'The column is new.'")
	edit(`{ print } /^Then restart/ { print "\nMine stays." }`)
	l.breakAndMend()
	l.sh("fatal-guard fix -m 'Run the'")
	l.wantIn(l.lesson(), "\nRun the\n\nMine stays.\n", "The column is new.", "+return order.get(", "ended with exit code 0", "!migration", "!Then restart", "!should end")

	edit(`{ printf "%s\r\n", $0 }`)
	l.sh("fatal-guard fix -m 'Use a default.' --cause 'Old orders have none.'")
	l.wantIn(l.lesson(), "\nUse a default.\r\n", "Old orders have none.", "!Run the", "!The column is new.")

	edit(`{ sub(/Use a default\./, "Use a default. Zero will do."); print }`)
	l.sh("fatal-guard fix -m 'Validate the order.'")
	l.wantIn(l.lesson(), "Use a default. Zero will do.", "Validate the order.", "Mine stays.")
}

func TestALessonsDiffLosesWhatCouldBeASecretAndKeepsTheCode(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try(run)
	l.write("lib/cart.py", "@app.route('/basket')\ndef pay(): send('Zq83LmVx0Tb7Rk2PwYh5Nd9C', 'marmalade', cart['voucher'])\n")
	l.sh(run + " && fatal-guard fix -m 'Use the new tenant.'")
	l.wantIn(l.lesson(), "+@app.route('/basket')", "send('[REDACTED:random]', '[REDACTED:value]', cart['voucher'])")
}

func TestARepeatLeavesATrackedDraftAlone(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	const drafting = "fatal-guard --to-draft -- sh check.sh"
	l.try(drafting + "; " + drafting)
	l.wantIn(l.lesson(), `"occurrences": 2`)
	l.try("git add lessons && git commit -qm draft; " + drafting + "; tombstone2draft --last")
	l.sh("git diff --exit-code lessons")
}

func TestHistoryIsTheProjects(t *testing.T) {
	l := newLab(t)
	l.try("BREAK='KeyError: ours' " + run + "; cd lib; BREAK='OSError: ours too' fatal-guard -- sh -c 'cd ..; sh check.sh'")
	l.try("cp -r check.sh lib $HOME; cd $HOME; BREAK='OSError: theirs' " + run)
	l.wantIn(l.sh("fatal-guard list"), "STATE", " open ", "ours", "ours too", "!theirs")
	l.wantIn(l.sh("fatal-guard list --all --everywhere"), "ours", "theirs")
	l.wantIn(l.sh("cd $HOME; fatal-guard list"), "ours", "theirs")
	l.wantIn(l.sh("fatal-guard list --grep keyerr"), "KeyError", "!OSError")
	l.wantIn(l.sh("fatal-guard list --limit 1"), "ours too", "!KeyError")
	l.wantIn(l.show("--everywhere").Message, "theirs")

	l.sh("fatal-guard prune --bug " + l.show("").Fingerprint[:8])
	l.wantIn(l.sh("fatal-guard list --everywhere"), "KeyError", "theirs", "!ours too")
	l.wantIn(l.sh("fatal-guard help; fatal-guard help fix; fatal-guard list --all"), "Usage:", "--cause", "!could not start")
}

func TestTheLessonIsOfTheBugAndTheCommandThatPassed(t *testing.T) {
	l := newLab(t)
	l.write("lib/cart.py", broken)
	l.try(run + "; " + run + " never-again")
	bug := l.show("").Fingerprint
	l.try("fatal-guard -- false")
	l.write("lib/cart.py", working)
	l.wantIn(l.onTerminal(run), "fatal-guard fix "+bug+` -m "…"`)
	l.sh("fatal-guard fix " + bug + " -m 'Return one.'")
	_, verification, _ := strings.Cut(l.lesson(), "## Verification")
	l.wantIn(verification, "ended with exit code 0", "sh check.sh\n", "!never-again")
}

func TestFixSaysWhenNoReportWillShowIt(t *testing.T) {
	l := newLab(t)
	l.try("fatal-guard -- sh -c 'exit 3'")
	l.wantIn(l.sh("fatal-guard fix -m 'Start the database.'"), "no report will show the fix", "Root Cause is still to do")
}

func TestASilentFailuresFixKeepsTheWordsForAnEarlierOne(t *testing.T) {
	l := newLab(t)
	for _, words := range []string{"Count the port whole.", "Keep the caller data."} {
		l.try("fatal-guard -- sh -c 'exit 7'")
		l.sh("fatal-guard fix -m '" + words + "'")
	}
	l.wantIn(l.lesson(), "Count the port whole.", "Keep the caller data.")
}
