# Shared by the scripts beside it.
# shellcheck shell=bash disable=SC2034

root=$(CDPATH="" cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GPROF_LITE_BUILD:-$root/build}
deps=$root/.deps
PATH=$deps/tools/bin:$PATH

say() { echo "==> $*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# conda_install FOLDER PACKAGE...: from conda-forge into .deps/FOLDER.
conda_install() {
  local prefix=$deps/$1 client log verb=create
  shift
  client=$(conda_client) ||
    fail "cannot install $*. Put micromamba, mamba or conda on PATH, or install them yourself."
  [[ -d $prefix/conda-meta ]] && verb=install
  say "Installing from conda-forge into $prefix: $*"
  log=$("$client" "$verb" --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" 2>&1) || fail "$client could not install them:"$'\n'"$log"
}

# The same, unless these very packages were the last to be installed there.
conda_install_exactly() {
  local list=$deps/$1/versions
  [[ $(cat "$list" 2>/dev/null) == "${*:2}" ]] && return
  conda_install "$@"
  echo "${*:2}" >"$list"
}

# Clang, with its sanitizers and libFuzzer, and the linters, into .deps/lint. The versions are
# fixed, since each finds something else.
install_checkers() {
  conda_install_exactly lint clang-tools=22.1 clang-22=22.1 lld=22.1 ruff=0.16 mypy=2.3 numpy=2 \
    ipython=9 shellcheck biome=2.4 typescript=5.9 'nodejs>=22' actionlint=1.7
}

# configure CMAKE_ARGUMENT...: prepares $build.
configure() {
  if [[ ! -e $build/CMakeCache.txt ]]; then
    command -v ninja >/dev/null && set -- -G Ninja "$@"
    [[ -z ${CXX-} && -x $deps/tools/bin/g++ ]] && local -x CXX=$deps/tools/bin/g++
  fi
  cmake -S "$root" -B "$build" --log-level=WARNING -DGPROF_LITE_DOWNLOAD=OFF "$@" >&2
}

# python_with MODULE...: prints the first Python that has them. GPROF_LITE_PYTHON is tried first.
python_with() {
  local python
  for python in ${GPROF_LITE_PYTHON:+"$GPROF_LITE_PYTHON"} python3 /usr/bin/python3 \
    "$deps/python/bin/python3"; do
    if "$python" -c "import $(IFS=, && echo "$*")" 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  return 1
}
