# Shared by ./run, ./test and .ci/run: makes the environment and builds. Source it from bash.
# All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
prefix=$root/.env

# install_packages FILE: puts the packages of an environment file into .env/, unless they are there.
install_packages() {
  local file=$root/$1 stamp=$prefix/installed-${1//\//-} tool
  cmp -s "$file" "$stamp" && return
  tool=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo 'Kinegraph needs micromamba, mamba or conda on PATH: see https://mamba.readthedocs.io for the one-line installer.' >&2
    exit 1
  }
  echo "Installing the packages of $1 into .env/ with ${tool##*/}" >&2
  local verb=(env create)
  if [[ -d $prefix/conda-meta ]]; then
    verb=(env update)
    [[ ${tool##*/} == micromamba ]] && verb=(install)
  fi
  # An older .env/ has MuJoCo from conda-forge, whose files would mix with the wheel's and hide its headers.
  if compgen -G "$prefix/conda-meta/libmujoco-*.json" >/dev/null; then
    "$tool" remove --yes --quiet --force --prefix "$prefix" libmujoco mujoco-python >&2
  fi
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" "${verb[@]}" --quiet --prefix "$prefix" --file "$file" >&2
  cp "$file" "$stamp"
}

# in_environment COMMAND...: runs a command in the project's root with the tools of .env/.
in_environment() {
  (cd "$root" && unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS && PATH=$prefix/bin:$PATH "$@")
}

# find_gcc: exports GCC_DIR and GCC_SYSROOT, which show Clang the C++ library of the environment's GCC.
find_gcc() {
  local gcc=$prefix/bin/x86_64-conda-linux-gnu-g++
  GCC_DIR=$(dirname "$("$gcc" -print-libgcc-file-name)")
  GCC_SYSROOT=$("$gcc" -print-sysroot)
  export GCC_DIR GCC_SYSROOT
}

# configure [CMAKE_ARG...]: configures build/ if it is new, or if the arguments or the GPUs changed.
configure() {
  local stamp=$root/build/configured-for wanted
  wanted="${CUDAARCHS:-} $(ls -d /proc/driver/nvidia/gpus/* /dev/nvidia[0-9]* /dev/dxg 2>/dev/null | xargs || true)"
  wanted+=$(grep -hs '^Model' /proc/driver/nvidia/gpus/*/information || true)  # another card in the same slot
  [[ $# == 0 && -f $root/build/build.ninja && -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  in_environment cmake --preset default --log-level NOTICE -DKINEGRAPH_GPUS="${CUDAARCHS:-present}" "$@" >&2
  printf '%s' "$wanted" >"$stamp"
}

# build TARGET: builds what is stale, in silence if nothing is.
build() {
  in_environment ninja -C build "$1" | sed -u '/^ninja: \(Entering directory\|no work to do\)/d' >&2
}
