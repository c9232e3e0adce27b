# shellcheck shell=bash
# Sourced by the other scripts, from the project's root. Tools and build caches live outside the checkout.

SWATHE_CACHE=${SWATHE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/swathe}
mkdir -p "$SWATHE_CACHE"

# conda_prefix NAME PACKAGE...: installs the packages from conda-forge once, and prints where they are.
conda_prefix() {
  local prefix=$SWATHE_CACHE/$1
  shift
  if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "Installing $* needs micromamba: https://mamba.readthedocs.io" >&2
      return 1
    fi
    echo "Installing $* from conda-forge" >&2
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.packages"
  fi
  echo "$prefix"
}

has_wasm_target() {
  [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown 2>/dev/null)" ]
}

# Puts a Rust that can build for wasm on PATH: the one that is there, else rustup's, else conda-forge's.
use_wasm_rust() {
  local marker=$SWATHE_CACHE/toolchain/.packages prefix
  has_wasm_target && return
  [ ! -e "$marker" ] && rustup target add wasm32-unknown-unknown 2>/dev/null && has_wasm_target && return
  prefix=$(conda_prefix toolchain rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0) || return 1
  PATH=$prefix/bin:$PATH
}

# cargo_wasm COMMAND ARGUMENT...: cargo for wasm, in a build folder of its own.
cargo_wasm() (
  use_wasm_rust &&
    CARGO_TARGET_DIR=$SWATHE_CACHE/target-wasm cargo "$1" --locked --target wasm32-unknown-unknown "${@:2}"
)

# bindgen IN.wasm OUT_DIR
bindgen() (
  command -v cargo >/dev/null || use_wasm_rust
  CARGO_TARGET_DIR=$SWATHE_CACHE/target-tools CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0 \
    cargo run --quiet --locked -p swathe-bindgen -- "$@"
)

# use_program PROGRAM PACKAGE...: finds a program on PATH. Root on Debian gets its packages installed.
use_program() {
  local program=$1
  shift
  if ! command -v "$program" >/dev/null && [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "Installing $*" >&2
    { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"; } >/dev/null
  fi
  command -v "$program" >/dev/null || { echo "There is no $program on PATH. Debian has it in $1" >&2 && return 1; }
}

use_chromium() {
  use_program "${CHROMIUM:-chromium}" chromium fonts-dejavu-core
}

# Chromium, which the viewer is tested in, and the others that $BROWSERS leaves in.
use_browsers() {
  local wanted=${BROWSERS:-firefox,webkit}
  use_chromium || return 1
  [[ $wanted != *firefox* ]] || use_program "${FIREFOX:-firefox-esr}" firefox-esr || return 1
  [[ $wanted != *webkit* ]] || { use_program WebKitWebDriver webkit2gtk-driver && use_program xvfb-run xvfb xauth; }
}

# Installs the npm tools unless those of this lock file are there.
install_node_modules() {
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --include=dev
}
