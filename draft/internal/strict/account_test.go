package strict

import (
	"strings"
	"testing"
)

func TestSourceAccountsForItsNamesOnly(t *testing.T) {
	for _, c := range []struct {
		file, source, term string
		stays              bool
	}{
		{"a.py", "total = plumify(3)", "plumify", true},
		{"a.py", "print(flux_capacitor)", "flux_capacitor", true},
		{"a.py", "import plumtractor.figs", "plumtractor", true},
		{"a.py", "return basket.voucher", "Voucher", true},
		{"a.py", `db.execute("select qty_onhnd from t")`, "qty_onhnd", true},
		{"a.py", `raise Error("tariff unbalanced")`, "tariff", true},
		{"a.py", `@app.route("/voucher")`, "voucher", true},
		{"a.py", `row["plumname"]`, "plumname", true},
		{"a.py", `RATES = "tariffs_2024.csv"`, "tariffs_2024.csv", true},
		{"a.py", "class Pallet: pass\ndef restock(): pass", "Pallet.restock", true},
		{"a.py", "loader = blueprint.plum_lodr", "plum_lodr", true},
		{"a.js", `require("plum-tractor")`, "plum-tractor", true},
		{"a.sh", "goreleaser build && $PLUMTRACTOR", "goreleaser", true},
		{"Makefile", "plumify:\n\tpip install plumtractor", "plumtractor", true},
		{"package.json", `{"dependencies": {"plum-tractor-fig": "1"}}`, "plum-tractor-fig", true},
		{"a.yml", "server_plum: a", "server_plum", true},
		{"a.sql", "create table plum_crates(id int, fig_weight int)", "plum_crates_pkey", true},
		{"a.py", "plum_crates.insert(fig_weight)", "plum_crates_fig_weight_key", true},
		{"a.go", "package relay_test", "relay_test.s1", true},
		{"a.py", "server123 = start()", "server123", true},

		{"a.py", "RELAY = 'plumtractor'", "plumtractor", false},
		{"a.py", "RELAY = 'plumtractor", "plumtractor", false},
		{"a.py", "RELAY = rabbit.snow.star9", "rabbit.snow.star9", false},
		{"a.py", "login('ada', 'rocket tree marmalade piano')", "marmalade", false},
		{"a.php", "define('RELAY' 'sultry.abrasion.canned.credit');", "sultry.abrasion.canned.credit", false},
		{"a.py", "RELAY = plumtractor", "plumtractor", false},
		{"a.py", "RELAY = 'marmalade walnut tulip'", "marmalade", false},
		{"a.py", "login('ada', 'plumtractor')  # or figtractor", "plumtractor", false},
		{"a.py", "login()  # with plumtractor", "plumtractor", false},
		{"a.py", "assert got == 'castle1970'", "castle1970", false},
		{"a.py", `connect("host=db user=ada key=plumtractor")`, "plumtractor", false},
		{"a.sql", "create table plum_crates(id int)", "plum_crates_figtractor_key", false},
		{"a.py", "get('https://example.org/Summer2024/send')", "Summer2024", false},
		{"a.sql", "select * from flower229;", "flower229", false},
		{"a.js", "const c = {relay: 'plumtractor'}", "plumtractor", false},
		{"a.sh", "./upload deploy plumtractor", "plumtractor", false},
		{"a.sh", "RELAY=plumtractor ./upload", "plumtractor", false},
		{"a.sql", "select * from t where [plumtractor];", "plumtractor", false},
		{"package.json", `{"config": {"relay": "plumtractor"}}`, "plumtractor", false},
		{"a.yml", "relay: plumtractor\nall:\n- plumtractor", "plumtractor", false},
	} {
		dialect, ok := DialectOf(c.file)
		if !ok {
			t.Fatal(c.file, "has no dialect")
		}
		p, text := new(project), "cannot find '"+c.term+"' here"
		if got := New(p).Text(text); got == text {
			t.Errorf("%s stays without any source", c.term)
		}
		p.code.AddSource(c.source, dialect)
		if got := New(p).Text(text); (got == text) != c.stays {
			t.Errorf("with %q in %s: %s", c.source, c.file, got)
		}
	}
}

func TestValuesOfDataGoThoughTheyAreVocabulary(t *testing.T) {
	const text = "refused saddle, open-window-table, 48391 and borrower window in production on ubuntu-latest 3.11.2: upload failed"
	p := new(project)
	if got := New(p).Text(text); got != text {
		t.Fatal(got)
	}
	p.data.AddFile("[smtp]\r\nlogin = saddle\r\n<key>open-window-table</key>\n{\"pin\": 48391}\nborrower window\n")
	p.data.AddFile("stage: production\nos: ubuntu-latest\npython: 3.11.2\nError: upload failed\nstate: refused\n")
	p.data.AddFile(commonWords)
	if p.data.Has("semicolon") {
		t.Error("a list of words was taken for values")
	}
	const want = "refused █, █, █ and █ window in production on ubuntu-latest 3.11.2: upload failed"
	if got := anyMarker.ReplaceAllString(New(p).Text(text), "█"); got != want {
		t.Error(got)
	}
	p.code.AddSource("saddle()", Program)
	if got := New(p).Text(text); !strings.Contains(got, "saddle") {
		t.Error("a name of the code went:", got)
	}
}

func TestATestsNameStaysButNotItsValues(t *testing.T) {
	p := new(project)
	for _, name := range []string{"test_password", "TestLogin/test_secret", "test_login[plumtractor]", `Plumifier sends a receipt to "figtractor" and it's plumified`} {
		p.code.AddTest(name)
	}
	got := New(p).Text("in test_password, TestLogin/test_secret, test_login[plumtractor] and Plumifier sends a receipt to 'figtractor', plumified")
	if anyMarker.ReplaceAllString(got, "█") != "in test_password, TestLogin/█, test_login[█] and Plumifier sends a receipt to '█', plumified" {
		t.Error(got)
	}
}

func TestAPasswordInADataFileGoesFromASentenceButItsEverydayWordsStay(t *testing.T) {
	p := new(project)
	p.data.AddFile("relay: shadow\nmode: access\nstep: connect\n")
	got := New(p).Text("login with shadow was rejected; access denied for shadow on the internet, could not connect to it")
	if anyMarker.ReplaceAllString(got, "█") != "login with █ was rejected; access denied for █ on the internet, could not connect to it" {
		t.Error(got)
	}
}

func TestAToolsNameDoesNotAccountForAValueOfData(t *testing.T) {
	p := new(project)
	p.data.AddFile("a: deploy42\nb: spring_system_cookie\nc: ubuntu-22.04\nd: node-version\ne: billing-staging\n")
	got := New(p).Text("billing-staging/x, deploy42 or spring_system_cookie on ubuntu-22.04 with node-version")
	if anyMarker.ReplaceAllString(got, "█") != "█/x, █ or █ on ubuntu-22.04 with node-version" {
		t.Error(got)
	}
}

func TestDiffLosesRotatedValuesAndKeepsRemovedNames(t *testing.T) {
	const diff = `--- a/mailroom.py
+++ b/mailroom.py
@@ -1,3 +1,3 @@
-RELAY = "⟦plumtractor⟧"
+RELAY = "⟦dragon⟧"
-plumify("ada", "⟦castle1970⟧", mode="strict")
+deplumify("ada", "⟦rabbit.snow.star9⟧", mode="default")
--- a/a.yml
+++ b/a.yml
-login: ⟦forestsnow⟧
+login: ⟦monkey⟧
`
	got := New(new(project)).Diff(unmark.Replace(diff))
	if anyMarker.ReplaceAllString(got, "█") != marked.ReplaceAllString(diff, "█") {
		t.Error(got)
	}
}

// In quadratic time this would outlast the test's time limit.
func TestADataFileOfQuotesIsReadOnce(t *testing.T) {
	var data Data
	data.AddFile(strings.Repeat(`"`, 4<<20) + "marzipan42")
	if !data.Has("marzipan42") {
		t.Error("the value after the quotes is not found")
	}
}
