#!/bin/sh
# Makes .venv, with pip in it, from the Python named or the first that is new enough.
set -eu

[ $# -gt 0 ] || set -- python3 python3.14 python3.13 python3.12 python3.11
python=""
for candidate in "$@"; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    echo "ibbot needs Python 3.11 or later. Name yours with: make run PYTHON=/path/to/python" >&2
    exit 1
fi

"$python" -m venv --without-pip .venv

# Debian and Ubuntu leave ensurepip out of Python. Their pip is a wheel in a package, which anyone may unpack.
pip_from_apt() (
    command -v apt-get >/dev/null || exit 1
    venv=$PWD/.venv
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    download() { apt-get download -qq python3-pip-whl 2>/dev/null; }
    download || { apt-get update -qq && download; } || exit 1
    dpkg-deb -x ./*.deb . && set -- usr/share/python-wheels/pip-*.whl &&
        "$venv/bin/python" "$1/pip" install --quiet --no-index "$1"
)

.venv/bin/python -m ensurepip --default-pip >/dev/null 2>&1 ||
    "$python" -m pip --python .venv/bin/python install --quiet pip 2>/dev/null ||
    pip_from_apt ||
    {
        echo "This Python cannot put pip in .venv. On Debian or Ubuntu: sudo apt-get install python3-venv" >&2
        exit 1
    }
