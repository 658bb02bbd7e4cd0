# shellcheck shell=bash
# Messages and package installation, for the scripts that source this.

kiln_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export kiln_root

say() { printf 'kiln: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

have_header() { have c++ && c++ -E -x c++ - <<<"#include <$1>" >/dev/null 2>&1; }

# Where Debian has LAPACK's and ScaLAPACK's own test programs.
lapack_testing() { compgen -G '/usr/lib/*/lapack/xlintstd' | sed 's|/[^/]*$||; q' | grep .; }
scalapack_testing() { compgen -G '/usr/lib/*/scalapack/openmpi-tests' | grep -m1 .; }

is_available() {
  case $1 in
    g++) have "${CXX:-c++}" ;;
    ninja-build) have ninja || have make ;;
    libgtest-dev) have_header gtest/gtest.h ;;
    libbenchmark-dev) have_header benchmark/benchmark.h ;;
    zlib1g-dev) have_header zlib.h ;;
    libopenblas-dev) have c++ && [[ $(c++ -print-file-name=libopenblas.so) == /* ]] ;;
    libopenmpi-dev) have mpicxx && have mpiexec ;;
    libscalapack-openmpi-dev) have c++ && [[ $(c++ -print-file-name=libscalapack-openmpi.so) == /* ]] ;;
    clang-tools-22) have clang-offload-bundler-22 ;;
    llvm-22) have llvm-mca-22 ;;
    g++-12-aarch64-linux-gnu) have aarch64-linux-gnu-g++-12 ;;
    qemu-user) have qemu-aarch64 ;;
    liblapack-test) lapack_testing >/dev/null ;;
    scalapack-mpi-test) scalapack_testing >/dev/null ;;
    python3-dev) have python3 && [[ -f $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ;;
    libomp-22-dev) have clang-22 && [[ -f $(clang-22 -print-resource-dir)/include/omp.h ]] ;;
    iproute2) have ip ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) have "$1" ;;
  esac
}

# Installs those of these Debian packages whose contents are missing. Returns 1, naming them, if it
# may not.
need() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  for package; do is_available "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || apt=(sudo -n "${apt[@]}")
  if have apt-get && { ((EUID == 0)) || sudo -n true 2>/dev/null; }; then
    say "installing ${missing[*]}"
    "${apt[@]}" update >&2 || true # One broken source need not stop the install.
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 && return 0
  fi
  say "missing, and cannot be installed from here: ${missing[*]} (Debian's names)"
  return 1
}

debian_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# The mirror that this machine uses for its own release.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
    awk -v release="$(debian_release)" '($1 == release || $1 == "stable") && $2 == "main" {
      if (first == "") first = $3
      if (debian == "" && $3 ~ /\/debian\/?$/) debian = $3
    } END { print debian != "" ? debian : first }'
}

# Lets Open MPI start as root, as in a container, and with more ranks than cores.
allow_local_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
}
