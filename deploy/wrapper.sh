#!/bin/sh
# mcp-server-webos with the service's settings, as the service's user. The init script and the unit start it too.
set -eu
program=/opt/mcp-server-webos/bin/mcp-server-webos
# The settings file may override either folder.
export MCP_WEBOS_ENV="${MCP_WEBOS_ENV:-/etc/mcp-server-webos/env}"
export WEBOS_CONFIG_DIR="${WEBOS_CONFIG_DIR:-/var/lib/mcp-server-webos}"
export MCP_LOG_DIR="${MCP_LOG_DIR:-/var/log/mcp-server-webos}"
export XDG_CACHE_HOME=/var/cache
umask 077
if [ "$(id -u)" = 0 ]; then
    # shellcheck disable=SC2016 # The inner shell expands these.
    exec su -s /bin/sh -c 'exec "$0" "$@"' -- mcp-webos "$program" "$@"
fi
exec "$program" "$@"
