#!/bin/sh
# Installs the system programs that the tests need, and any packages named, where it may. Elsewhere it says how.
set -eu

missing=""
[ -x "$(pg_config --bindir 2>/dev/null)/initdb" ] || missing="$missing postgresql"
command -v bwrap >/dev/null || missing="$missing bubblewrap"
PATH="$PATH:/usr/sbin" command -v pgbouncer >/dev/null || missing="$missing pgbouncer"
for program in git curl chromium epubcheck prosody "$@"; do
    command -v "$program" >/dev/null || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
else
    echo "Some tests will be skipped. To run them all: sudo apt-get install$missing" >&2
    [ "${CI:-}" != true ]
fi
