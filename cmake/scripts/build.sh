# shellcheck shell=bash
# What tests/run and perf/run share: their common options, choosing a Kokkos, and building.

# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Takes --prebuilt and --pack from the arguments, and leaves the others in `arguments`.
read_options() {
  prebuilt='' pack='' arguments=() more_flags=()
  while (($#)); do
    case $1 in
      --prebuilt | --pack)
        [[ ${2:-} ]] || die "$1 needs a folder"
        printf -v "${1#--}" %s "$(realpath -m "$2")"
        shift
        ;;
      --prebuilt=* | --pack=*)
        set -- "${1%%=*}" "${1#*=}" "${@:2}"
        continue
        ;;
      -h | --help)
        sed -n '2,/^[^#]/s/^# \?//p' "$0"
        exit 0
        ;;
      *) arguments+=("$1") ;;
    esac
    shift
  done
  [[ -z $prebuilt || -z $pack ]] || die "--prebuilt and --pack do not go together"
  [[ -z $prebuilt || -d $prebuilt/bin ]] || die "$prebuilt holds no programs; make it with --pack"
}

has_gpu() { nvidia-smi -L 2>/dev/null | grep -q '^GPU'; }

# Whether CMake finds a Kokkos that it can use as it is.
has_own_kokkos() {
  local probe status=0
  probe=$(mktemp -d)
  echo 'int main() {}' >"$probe/main.cpp"
  cat >"$probe/CMakeLists.txt" <<'EOF'
cmake_minimum_required(VERSION 3.25)
project(probe CXX)
find_package(Kokkos REQUIRED)
add_executable(probe main.cpp)
target_link_libraries(probe Kokkos::kokkos)
EOF
  cmake -S "$probe" -B "$probe/build" >"$probe/log" 2>&1 || status=1
  if ((status)) && [[ ${Kokkos_ROOT:-}${Kokkos_DIR:-} ]]; then
    cat "$probe/log" >&2
    rm -rf "$probe"
    die "CMake cannot use the Kokkos at ${Kokkos_ROOT:-$Kokkos_DIR}"
  fi
  rm -rf "$probe"
  return $status
}

choose_preset() {
  local setup=$kiln_root/cmake/scripts/setup-kokkos
  if [[ ${KILN_PRESET:-} ]]; then
    preset=$KILN_PRESET
    case $preset in
      openmp | distro) "$setup" "$preset" ;;
      sanitize) "$setup" distro ;;
    esac
  elif has_own_kokkos; then
    preset=default
  elif "$setup" openmp; then
    preset=openmp
  elif "$setup" distro; then
    preset=distro
    say "Kokkos 5.2 could not be set up; using the distribution's own Kokkos, which has one thread"
  elif have "${CUDACXX:-nvcc}"; then
    preset=cuda
    say "no Kokkos could be set up; building the CUDA backend alone"
  else
    die "no Kokkos could be set up, and there is no nvcc; set Kokkos_ROOT to a Kokkos of your own"
  fi
}

# build_programs tests|perf PACKAGE TARGET...
# Installs the Debian package, builds the first of the targets that exists, and sets `build` to the build folder.
# CMake also gets `more_flags`, which need no fresh configuration.
build_programs() {
  local part=$1 package=$2 flags=() fingerprint target
  need g++ cmake ninja-build || exit 1
  # CMake may still find these elsewhere, and names them if it does not.
  need libopenblas-dev zlib1g-dev "$package" || true
  if ! have nvcc && [[ -x /usr/local/cuda/bin/nvcc ]]; then PATH=$PATH:/usr/local/cuda/bin; fi
  if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi

  choose_preset
  build=$kiln_root/build/$preset
  read -ra flags <<<"${KILN_CMAKE_FLAGS:-}"
  # CMake would keep the Kokkos and the compiler that it found first.
  fingerprint="$kiln_root|${Kokkos_ROOT:-}|${Kokkos_DIR:-}|${CMAKE_PREFIX_PATH:-}|${CXX:-}|${flags[*]}"
  if [[ $(cat "$build/fingerprint" 2>/dev/null) != "$fingerprint" ]]; then
    flags+=(--fresh -DKILN_BUILD_TESTS=OFF -DKILN_BUILD_PERF=OFF)
  fi
  mkdir -p "$build"
  say "building in build/$preset"
  if ! cmake -S "$kiln_root" --preset "$preset" "${flags[@]}" "${more_flags[@]}" "-DKILN_BUILD_${part^^}=ON" >"$build/configure.log" 2>&1; then
    cat "$build/configure.log" >&2
    die "CMake failed"
  fi
  echo "$fingerprint" >"$build/fingerprint"
  sed -n 's/^-- Kiln: /kiln: /p' "$build/configure.log" >&2
  for target in "${@:3}"; do
    grep -q "/$target\.dir$" "$build/CMakeFiles/TargetDirectories.txt" || continue
    cmake --build "$build" --target "$target" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2
    return
  done
}
