# For scripts that start one server: a scratch folder $work, a free $port, and start and stop.
work=$(mktemp -d)
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
server=

start() {
  setsid "$@" >"$work/log" 2>&1 &
  server=$!
  curl --silent --fail --noproxy '*' --output /dev/null --retry 240 --retry-delay 1 \
    --retry-all-errors "127.0.0.1:$port/readyz" || { cat "$work/log"; exit 1; }
}

stop() {
  if [ -n "$server" ]; then kill -- "-$server" && wait "$server" || true; fi
  server=
}

trap 'stop; rm -rf "$work"' EXIT
