# Sourced by ./voxloom and ./check: installs the toolchain once per user and builds what is out of date.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=${VOXLOOM_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/voxloom
toolchain=$cache/toolchain-$(sha256sum <"$root/environment.yml" | cut -c1-12)

install_toolchain() {
  rm -rf "$toolchain"
  echo "voxloom: installing the toolchain into $toolchain" >&2
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$toolchain" --file "$root/environment.yml"
  elif command -v mamba >/dev/null; then
    mamba env create --yes --quiet --prefix "$toolchain" --file "$root/environment.yml"
  elif command -v conda >/dev/null; then
    conda env create --yes --quiet --prefix "$toolchain" --file "$root/environment.yml"
  else
    echo "voxloom: the toolchain is installed with micromamba, mamba or conda, and none is on PATH." \
      "Get micromamba from https://mamba.readthedocs.io and run this again." >&2
    exit 1
  fi
  touch "$toolchain/.complete"
}

# Call it in a subshell: the program itself should run in the caller's environment.
use_toolchain() {
  mkdir -p "$cache"
  exec 8>"$cache/lock"
  flock 8
  [ -e "$toolchain/.complete" ] || install_toolchain >&2
  exec 8>&-
  # Flags from an active conda environment would tune for a 2004 processor.
  unset CFLAGS CXXFLAGS CPPFLAGS LIBRARY_PATH NVCC_PREPEND_FLAGS CUDA_HOME CUDA_PATH
  export PATH=$toolchain/bin:$PATH CMAKE_PREFIX_PATH=$toolchain
  export CC=$toolchain/bin/x86_64-conda-linux-gnu-gcc CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  export LDFLAGS="-Wl,--disable-new-dtags -Wl,-rpath,$toolchain/lib -Wl,-rpath-link,$toolchain/lib"
  export CUDACXX=$toolchain/bin/nvcc CUDAHOSTCXX=$CXX
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root
}

build_target() {
  mkdir -p "$build"
  exec 9>"$build/.lock"
  flock 9
  if [ "$(cat "$build/.toolchain" 2>/dev/null)" != "$toolchain $root" ]; then
    cmake -S "$root" -B "$build" --preset default --fresh --log-level=WARNING >&2
    echo "$toolchain $root" >"$build/.toolchain"
  fi
  cmake --build "$build" --target "$1" --parallel "$(nproc)" | sed -u '/^ninja: no work to do/d; /Re-checking globbed/d' >&2
  exec 9>&-
}
