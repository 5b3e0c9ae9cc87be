#!/bin/sh
# Usage: system-package.sh PROGRAM DEBIAN_PACKAGE [COMMAND_ON_MACOS]
# Installs a missing program where that needs no password, and otherwise names the command that does.
"$1" --version >/dev/null 2>&1 && exit 0
[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2" && exit 0
fi
echo "$1 is missing. Install it with: sudo apt-get install $2${3:+ (on macOS: $3)}" >&2
