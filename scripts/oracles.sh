# shellcheck shell=bash
# Sourced by the scripts that run tests. It installs the Python programs that check our
# answers into the user's cache folder, and tells the tests where they are.
oracles=${XDG_CACHE_HOME:-$HOME/.cache}/rddbatch/oracles
install_oracles() {
  python3 -m venv --clear "$oracles" &&
    "$oracles/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/requirements.txt &&
    cp scripts/requirements.txt "$oracles/"
}
if cmp --silent scripts/requirements.txt "$oracles/requirements.txt" || install_oracles; then
  export RDDBATCH_TEST_PYTHON=$oracles/bin/python
fi
