#!/bin/sh
# Usage: run.sh BIN
# Takes a copy of the shop from a pass to a crash, its fix, its return and a hang.
# BIN holds the two programs. The copy and its store are made anew in BIN/demo.
set -eu
source=$(CDPATH= cd "$(dirname "$0")" && pwd)
bin=$(CDPATH= cd "$1" && pwd)

# Your own handlers, options and git settings must not act on the demo's crashes.
for name in $(env | sed -nE 's/^(FATAL_[A-Z_]+|[A-Z0-9]+_ERROR_HANDLER|GIT_[A-Z_]+|GITHUB_ACTIONS)=.*/\1/p'); do
	unset "$name"
done
export PATH="$bin:$PATH" FATAL_GUARD_DIR="$bin/demo/store" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GOWORK=off
# In a log, the tombstone's line of JSON would bury the story.
[ -t 2 ] || export FATAL_GUARD_BRIEF=1

say() { printf '\n# %s\n' "$1"; }

# step STATUS LINE shows a command line, runs it, and ends the demo if it has another status.
step() {
	printf '$ %s\n' "$2"
	status=0
	eval "$2" || status=$?
	if [ "$status" != "$1" ]; then
		echo "demo: that gave status $status, not $1" >&2
		exit 1
	fi
}

rm -rf "$bin/demo"
mkdir -p "$bin/demo/shop"
cd "$bin/demo/shop"
cp "$source/shop/main.go" .
echo 'module shop' >go.mod
echo /shop >.gitignore
git -c init.defaultBranch=main init -q
git add .
git -c user.name=demo -c user.email=demo@example.com commit -qm 'Open the shop'

remove_check() { git show HEAD:main.go | sed '/len(prices) == 0/,/}/d' >main.go; }

say 'The shop works. The wrapper notes the pass, and prints nothing.'
step 0 'fatal-guard -- go run .'

say 'An edit removes the check for an empty cart. The report says what changed.'
remove_check
step 1 'fatal-guard -- go run .'

say 'Put the check back, and say what the fix was.'
step 0 'git checkout -q main.go'
step 0 'fatal-guard -- go run .'
step 0 'fatal-guard fix -m "Return 0 for an empty cart."'

say 'The same mistake is made again. The report recalls the fix.'
remove_check
step 1 'fatal-guard -- go run .'

say 'A hang prints nothing. On Linux, the report has its line.'
step 0 'go build'
step 3 'fatal-guard --timeout 2s -- ./shop milk'

say 'Both bugs are in the history. The lesson is in demo/shop/lessons/drafts, beside the programs.'
step 0 'fatal-guard list'
