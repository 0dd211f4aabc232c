# Sourced by the other scripts: sets $root, and $bin to the programs of the locked environment.
# It needs only Python 3.11 or later, and writes only to stderr.

unset PYTHONDONTWRITEBYTECODE # compiling at every start would double its time

root=$(CDPATH='' cd -- "$(dirname -- "$script")/.." && pwd)

find_python() {
    for candidate in python3 python python3.14 python3.13 python3.12 python3.11; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$candidate" -c 'import sys; print(sys.executable)'
            return
        fi
    done
    echo "stoker: Python 3.11 or later was not found. Install it, and put it on PATH." >&2
    return 1
}

# Fails if there is no environment, or the Python that it was made from is gone.
locate_programs() {
    bin=$root/.venv/bin
    [ -d "$bin" ] || bin=$root/.venv/Scripts
    [ -x "$bin/python" ]
}

# setup_environment STAMP [uv's options for groups]: does nothing while the stamp matches the lock file.
setup_environment() {
    stamp=$root/.venv/$1
    shift
    wanted="$root $(cat "$root/pyproject.toml" "$root/uv.lock" | cksum)"
    if ! { locate_programs && [ -f "$stamp" ] && read -r have <"$stamp" && [ "$have" = "$wanted" ]; }; then
        python=$(find_python)
        "$python" "$root/scripts/bootstrap.py" "$@" </dev/null >&2
        printf '%s\n' "$wanted" >"$stamp"
        locate_programs
    fi
}
