# shellcheck shell=bash
# Python environments for the benchmark, its linters and the examples, outside the checkout. Source deploy/local/lib.sh first.

# use_python NAME REQUIREMENTS: installs REQUIREMENTS, a path from benches, into that environment, and sets $venv.
use_python() {
    venv=${XDG_CACHE_HOME:-$HOME/.cache}/longshore/python-$1
    if [[ ! -x $venv/bin/pip ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || die "python3 is too old; install 3.11 or later"
        python3 -m venv "$venv"
    fi
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "benches/$2"
}
