# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 2

say() { printf '==> %s\n' "$*" >&2; }
die() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

# shellcheck source=/dev/null
system() { (source /etc/os-release && echo "$ID-${VERSION_ID:-}"); }

# apt_get install|satisfy ARGUMENT...: as root, with fresh lists, and removing nothing.
apt_get() {
  local root=()
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "run this as root: apt-get $*"
    root=(sudo)
  fi
  "${root[@]}" apt-get update -qq ||
    say "Some package lists could not be updated; trying those at hand."
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get "$1" -y -qq --no-install-recommends --no-remove "${@:2}"
}

# need_from_conda_forge PROGRAM: for what Debian has no package of.
need_from_conda_forge() {
  PATH=$PATH:$PWD/build/$1/bin
  command -v "$1" >/dev/null && return
  command -v micromamba >/dev/null || die "this needs $1, or micromamba to install it"
  micromamba create --yes --quiet --prefix "$PWD/build/$1" --channel conda-forge "$1"
}

# One compiler for each core, but no more than one for each 2 GiB of memory.
job_count() {
  awk -v cores="$(nproc)" '/^MemTotal/ {
    jobs = int($2 / 2000000); print (jobs < 1 ? 1 : jobs < cores ? jobs : cores) }' /proc/meminfo
}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(job_count)}

# With paths made relative to the checkout, another checkout finds the same objects in the cache.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

compiler_flags="${CXXFLAGS:-} '-fmacro-prefix-map=$PWD/='"

# CMake's options for the Python package, with the interpreter that the system's packages are for.
# shellcheck disable=SC2034
with_python=(-DMEMREUSE_BUILD_PYTHON=ON -DPython_EXECUTABLE=/usr/bin/python3)

# configure FOLDER [CMAKE_OPTION...]: a unity build, which reads each heavy header once a target.
configure() {
  local folder=$1
  shift
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache)" \
    -DCMAKE_CXX_FLAGS="$compiler_flags" "$@"
}

# build FOLDER [TARGET...]
build() {
  cmake --build "$1" --parallel "$jobs" ${2:+--target "${@:2}"}
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
}
