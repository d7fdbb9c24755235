#!/usr/bin/env bash
# usage: demo.sh PROGRAMS FOLDER
# Starts a daemon in FOLDER, then tunes and solves the lower triangle of a 3-D grid's Laplacian.
set -euo pipefail
PATH=$(realpath "$1"):$PATH
mkdir -p "$2"
cd "$2"

run() {
  printf '\n$ %s\n' "$*"
  "$@"
}

awk -v side=64 'BEGIN {
  rows = side ^ 3
  print "%%MatrixMarket matrix coordinate real symmetric"
  print rows, rows, rows + 3 * (side - 1) * side ^ 2
  for (row = 0; row < rows; ++row) {
    for (stride = 1; stride < rows; stride *= side) {
      if (int(row / stride) % side > 0) print row + 1, row + 1 - stride, -1
    }
    print row + 1, row + 1, 6
  }
}' >grid.mtx

server=unix:demo.sock
printf '\n$ sktuned --listen %s --db plans.db &\n' "$server"
sktuned --listen "$server" --db plans.db >sktuned.log 2>&1 &
daemon=$!
trap 'kill "$daemon" 2>/dev/null; wait' EXIT
until sktune list --server "$server" >/dev/null 2>&1; do
  if ! kill -0 "$daemon" 2>/dev/null; then
    cat sktuned.log >&2
    exit 1
  fi
  sleep 0.1
done

run sktune devices --server "$server"
run sktune tune grid.mtx --lower --server "$server"
run sktune solve grid.mtx --lower --repeat 11 --verify -o x.csv --server "$server"
run sktune show grid.mtx --lower --server "$server"
run sktune show grid.mtx --lower --html report.html --server "$server"
printf '\nThe solution (x.csv) and a page that plots the profile (report.html) are in %s\n' "$PWD"
