#!/bin/sh
# Usage: system-package.sh PROGRAM DEBIAN_PACKAGE [COMMAND_ON_MACOS]
# Installs a missing program where that needs no password, and otherwise names the command that does.
PATH="$PATH:/usr/sbin"
{ "$1" --version || "$1" -version; } >/dev/null 2>&1 && exit 0
[ "$(id -u)" = 0 ] || sudo="sudo -n"
if command -v apt-get >/dev/null && $sudo true 2>/dev/null; then
    if $sudo apt-get update -qq && $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$2"; then
        # Debian starts a server as it installs it. The tests start their own.
        { $sudo systemctl disable "$2"; $sudo service "$2" stop; } >/dev/null 2>&1
        exit 0
    fi
fi
echo "$1 is missing. Install it with: sudo apt-get install $2${3:+ (on macOS: $3)}" >&2
