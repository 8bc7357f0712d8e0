# Shared by the scripts that use a sanitizer. It comes after common.sh.
# shellcheck shell=bash disable=SC2154

# The first also has libFuzzer's instrumentation, so that one build serves both scripts.
declare -A sanitizers=([address]="address,undefined,fuzzer-no-link" [thread]=thread)

# build_sanitized KIND TARGET...: in $build-KIND, with Clang over the machine's C++ library.
# It is not optimised unless CXXFLAGS says so: that would take longer than the tests do.
build_sanitized() {
  local kind=$1 folder=$build-$1 gcc=${CXX:-g++} flags options=()
  shift
  install_checkers
  flags="--target=$("$gcc" -dumpmachine)"
  flags+=" --gcc-install-dir=$(dirname "$("$gcc" -print-libgcc-file-name)")"
  flags+=" --ld-path=$deps/lint/bin/ld.lld -Wno-unused-command-line-argument"
  # Tracing comparisons would slow every test down. A timed run of scripts/fuzz turns it back on.
  flags+=" -fno-sanitize-coverage=trace-cmp"
  [[ ! -e $folder/CMakeCache.txt ]] && command -v ninja >/dev/null && options+=(-G Ninja)
  say "Building in $folder"
  cmake -S "$root" -B "$folder" --log-level=WARNING "${options[@]}" \
    -DCMAKE_CXX_COMPILER="$deps/lint/bin/clang++-22" -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="$flags -g1 -gdwarf-4${CXXFLAGS:+ $CXXFLAGS}" \
    -DGPROF_LITE_DOWNLOAD=OFF -DGPROF_LITE_SAMPLES=OFF \
    -DGPROF_LITE_SANITIZE="${sanitizers[$kind]}" >&2
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

# Stack traces get their lines from llvm-symbolizer or, without that, from addr2line.
traces=allow_addr2line=1:print_stacktrace=1
export ASAN_OPTIONS=$traces UBSAN_OPTIONS=$traces TSAN_OPTIONS=$traces
