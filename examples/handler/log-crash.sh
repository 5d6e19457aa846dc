#!/bin/sh
# A handler that keeps a log of crashes, one JSON object a line:
#
#   fatal-guard --handler "examples/handler/log-crash.sh crashes.jsonl" -- node app.js
#
# The tombstone line is the last argument. It is the crash's text, so quote it
# and never pass it to eval. A status other than 0 is reported by the wrapper.
set -eu
if [ $# -ne 2 ]; then
	echo "usage: $0 LOG_FILE TOMBSTONE_LINE" >&2
	exit 2
fi
umask 077
printf '%s\n' "$2" >>"$1"
