#!/usr/bin/env bash
# Runs the programs of this bundle on a GPU. A missing GPU is a failure.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export GPUMAT_BUNDLE=$bundle GPUMAT_TEST_DEVICE=cuda

usage() {
  cat >&2 <<'USAGE'
usage: run test [FILTER]       the bundle's tests, with each PTX build that the GPU can run
       run sanitize [TOOL]     every family of kernel, and a short stress test, under
                               compute-sanitizer's memcheck, racecheck, initcheck, synccheck, or all
       run sanitize-suite [TOOL [FILTER]]
                               the same for nearly every test, which takes about 17 minutes
       run bench ...           the benchmark; with no arguments, it writes docs/benchmarks.*
       run example NAME ...    an example
       run gpumat ...          the command line
USAGE
  exit 2
}

unpack_tests() {
  [ -e "$bundle/tests.tar.xz" ] || { echo "this bundle has no tests" >&2 && exit 1; }
  tar -xJf "$bundle/tests.tar.xz" -C "$scratch" --no-same-owner
}

run_tests() {
  local builds=(sm_70) newest
  newest=$(field kernels)
  [ "$newest" = sm_70 ] || builds+=("$newest")
  unpack_tests
  for build in ${GPUMAT_PTX:-${builds[@]}}; do
    for program in "$scratch"/*; do
      echo "== $(basename "$program"), PTX for $build"
      GPUMAT_PTX=$build "$program" --include-ignored --quiet "$@"
    done
  done
  if [ -e "$scratch/suite" ]; then
    # Only an optimised build takes the CPU's own ways to memory.
    echo "== suite, on the CPU"
    GPUMAT_TEST_DEVICE=cpu "$scratch/suite" --quiet "$@"
  fi
  echo "All tests passed on $(field device)."
}

# Without pools, each matrix is an allocation of its exact size. Left out are the tests that count
# on pools, those that fault, exhaust or hold up the GPU on purpose, and the command line's.
sanitize_suite() {
  local skipped=(pool warm_ waits_for_its_stream faults:: races:: device_wide:: process:: resources:: captures:: are_held queued_runs a_million_operations)
  selection=("${skipped[@]/#/--skip=}" "${@:2}")
  run_sanitizer "${1:-all}" suite image kernels exclusive
}

sanitize_families() {
  export GPUMAT_TEST_OPERATIONS=${GPUMAT_TEST_OPERATIONS:-800}
  # The last three are a user's transform, search and gather.
  selection=(tour:: random_programs each_run_may parameters_and_tables sources_and_masks a_lens_)
  run_sanitizer "${1:-all}" exclusive image kernels
}

# Runs the selected tests of each program that follows the tool's name, if the bundle has it.
run_sanitizer() {
  local tools=$1
  [ "$tools" != all ] || tools="memcheck racecheck initcheck synccheck"
  unpack_tests
  for tool in $tools; do
    for program in "${@:2}"; do
      [ -e "$scratch/$program" ] || { echo "== $program is not in this bundle" && continue; }
      echo "== [${SECONDS}s] $program, under $tool"
      sanitize "$tool" "$scratch/$program" --include-ignored "${selection[@]}" | tee -a "$scratch/log"
    done
  done
  grep -qs '^test result: ok. [1-9]' "$scratch/log" || { echo "no test matches" >&2 && exit 1; }
  echo "No errors from $tools on $(field device), in ${SECONDS}s."
}

# On one thread, as the tools report errors in correct programs whose threads allocate and launch at
# once. Several processes would only take turns on the GPU.
sanitize() {
  # Tests make calls that must fail.
  local options=(--tool "$1" --error-exitcode 1 --report-api-errors no --require-cuda-init no)
  local unshared='^(convert|copy|fill|merge|(min|max)_(matrix|scalar)|select|split)_.*'
  local too_slow=() step=1
  case $1 in
    racecheck)
      # It watches only shared memory, of which these kernels have none.
      options+=(--kernel-name-exclude "regex=$unshared")
      # It takes about 5 ms for the smallest reduction, and the sweeps have over 150,000.
      too_slow=(--skip=large::an_expression) step=8
      # It can deadlock if memory is freed, or another stream awaited, while a kernel runs. The
      # stress test does both all the time.
      [ "${2##*/}" != exclusive ] || options+=(--force-blocking-launches)
      ;;
    initcheck) too_slow=(--skip=a_column_of_a_million_rows) ;;
  esac
  GPUMAT_POOLS=off GPUMAT_TEST_THREADS=1 GPUMAT_TEST_SWEEP_STEP=${GPUMAT_TEST_SWEEP_STEP:-$step} \
    compute-sanitizer "${options[@]}" "${@:2}" "${too_slow[@]}" --test-threads=1
}

field() {
  sed -n "s/^ *$1: *//p" <<<"$info"
}

run_example() {
  tar -xJf "$bundle/examples.tar.xz" -C "$scratch" --no-same-owner "./${1:?which example?}"
  "$scratch/$1" "${@:2}"
}

run_bench() {
  [ $# -gt 0 ] || set -- --output docs
  CRITERION_HOME=$scratch "$bundle/benches/speed" "$@"
}

[ $# -gt 0 ] || usage
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
info=$("$bundle/bin/gpumat" info --device cuda)
case $1 in
  test) run_tests "${@:2}" ;;
  sanitize) if [ $# -gt 2 ]; then sanitize_suite "${@:2}"; else sanitize_families "${@:2}"; fi ;;
  sanitize-suite) sanitize_suite "${@:2}" ;;
  bench) run_bench "${@:2}" ;;
  example) run_example "${@:2}" ;;
  gpumat) "$bundle/bin/gpumat" "${@:2}" ;;
  *) usage ;;
esac
