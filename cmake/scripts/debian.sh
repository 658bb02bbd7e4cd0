# shellcheck shell=bash
# Unpacks Debian's packages into a folder, with package lists of its own. It needs no root.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache/archives/partial"
private=(-qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache"
  -o Dir::State::status=/dev/null -o "APT::Sandbox::User=$(id -un)"
  -o Acquire::Retries=1 -o Acquire::http::Timeout=20 -o Acquire::Languages=none)
release=$(debian_release)

# Reads the package lists of these suites from the mirror that this machine uses for its own release.
use_suites() {
  local mirror suite
  mirror=$(debian_mirror)
  [[ $mirror ]] || die "apt names no mirror for ${release:-this release}"
  for suite; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$work/sources.list"
  private+=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null)
  apt-get "${private[@]}" --error-on=any update >&2
}

# unpack FOLDER PACKAGE...
unpack() {
  local archive
  (cd "$work" && apt-get "${private[@]}" download "${@:2}" >&2)
  rm -rf "$1"
  mkdir -p "$1"
  for archive in "$work"/*.deb; do dpkg -x "$archive" "$1"; done
  rm "$work"/*.deb
}
