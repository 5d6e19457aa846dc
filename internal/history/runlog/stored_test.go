//go:build unix

package runlog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fatal-guard/fatal-guard/tombstone/redact"
)

// The first release that remembered passes wrote testdata/v1 in /srv/shop. Never change it.
// Of `sh check.sh NAME`, cart passed, failed and was fixed; ship failed and passed
// with nothing changed; and tax passed and failed, after which another command passed.
func TestWhatTheFirstVersionStored(t *testing.T) {
	const shop, cartBug, shipBug, taxBug = "/srv/shop", "0d52a5dbc93252ac", "84afbd3d7d344ee8", "e0b76ab60d99e59a"
	store := t.TempDir()
	if err := os.CopyFS(store, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	log := In(store)

	cart := log.Status(shop, cartBug)
	if fix := cart.LastFix; cart.State != Fixed || fix == nil || !slices.Equal(fix.Files, []string{"cart.py"}) ||
		fix.Added != 1 || fix.Removed != 1 || !strings.HasSuffix(fix.Diff, "+return 2\n") || fix.Command != "sh check.sh cart" {
		t.Errorf("the fixed bug is %+v, with the fix %+v", cart, fix)
	}
	if ship := log.Status(shop, shipBug); ship.State != Flaky || ship.Failed != 1 || ship.Runs != 2 {
		t.Errorf("the flaky bug is %+v", ship)
	}

	m := log.Of(Command{Argv: []string{"sh", "check.sh", "tax"}, Env: []string{"HOME=/srv", "MODE=2", "PATH=/usr/bin:/bin"}, Dir: shop})
	if printed := m.PrintedByLastPass(); printed == nil || !printed("error: cache miss") {
		t.Error("the error line of the last pass is not known")
	}
	if changed := changedVariables(m.passes.lastSettings(), m.settings); len(m.passes.runs) != 1 || !slices.Equal(changed, []string{"MODE"}) {
		t.Errorf("%d passes, and %q have changed since", len(m.passes.runs), changed)
	}
	failure := m.readRecord().Last
	if failure.Snapshot == nil {
		t.Fatal("the failure has no snapshot")
	}
	kept, err := os.ReadFile(filepath.Join(m.copies(Run{}).Dir, failure.Snapshot.Changed["tax.py"].Digest))
	if err != nil || !strings.Contains(string(kept), "no rate") {
		t.Errorf("the copy of the file that failed is %q (%v)", kept, err)
	}

	started := failure.Ended.Add(time.Minute)
	run := Run{Started: started, Ended: started.Add(time.Second), Redactor: func() *redact.Redactor { return redact.New(redact.Options{}) }}
	recovery := m.Passed(run, func() []string { return nil })
	if recovery == nil || recovery.Fix == nil || recovery.Headline != "ValueError: no rate" ||
		!slices.Equal(recovery.Fix.Env, []string{"MODE"}) || !slices.Equal(recovery.Fix.Commands, []string{"sh -c 'sleep 0.02' install"}) {
		t.Errorf("the next pass gives %+v", recovery)
	}
	if tax := log.Status(shop, taxBug); tax.State != Fixed {
		t.Errorf("the open bug is then %+v", tax)
	}
}
