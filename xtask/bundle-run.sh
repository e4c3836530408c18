#!/usr/bin/env bash
# Runs the programs of this bundle on a GPU. A missing GPU is a failure.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export GPUMAT_BUNDLE=$bundle GPUMAT_TEST_DEVICE=cuda

usage() {
  cat >&2 <<'USAGE'
usage: run test [FILTER]       every test, with each PTX build that the GPU can run
       run sanitize [TOOL [FILTER]]
                               the tests under compute-sanitizer's memcheck, racecheck, initcheck,
                               synccheck, or all of them
       run bench ...           the benchmark; with no arguments, it writes docs/benchmarks.*
       run example NAME ...    an example
       run gpumat ...          the command line
USAGE
  exit 2
}

unpack_tests() {
  cp "$bundle"/tests/*.gz "$scratch"
  gzip -d "$scratch"/*.gz
  chmod +x "$scratch"/*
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
  # Only an optimised build takes the CPU's own ways to memory.
  echo "== suite, on the CPU"
  GPUMAT_TEST_DEVICE=cpu "$scratch/suite" --quiet "$@"
  echo "All tests passed on $(field device)."
}

# Without pools, each matrix is an allocation of its exact size. Left out are the tests that count
# on pools, those that fault, exhaust or hold up the GPU on purpose, and the command line's.
run_sanitizer() {
  local tools=${1:-all} skipped=(pool warm_ faults:: races:: device_wide:: a_million_operations)
  [ "$tools" != all ] || tools="memcheck racecheck initcheck synccheck"
  unpack_tests
  for tool in $tools; do
    for program in suite kernels exclusive; do
      echo "== $program, under $tool"
      sanitize "$tool" "$scratch/$program" --include-ignored "${skipped[@]/#/--skip=}" "${@:2}" |
        tee -a "$scratch/log"
    done
  done
  grep -q '^test result: ok. [1-9]' "$scratch/log" || { echo "no test matches" >&2 && exit 1; }
  echo "No errors from $tools on $(field device)."
}

# On one thread, as the tools report errors in correct programs whose threads allocate and launch at
# once. Several processes would only take turns on the GPU.
sanitize() {
  # Tests make calls that must fail.
  local options=(--tool "$1" --error-exitcode 1 --report-api-errors no --require-cuda-init no)
  local unshared='^(convert|copy|fill|gather|merge|(min|max)_(matrix|scalar)|select|split)_.*'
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
  sanitize) run_sanitizer "${@:2}" ;;
  bench) run_bench "${@:2}" ;;
  example) "$bundle/examples/${2:?which example?}" "${@:3}" ;;
  gpumat) "$bundle/bin/gpumat" "${@:2}" ;;
  *) usage ;;
esac
