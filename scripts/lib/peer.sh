#!/bin/sh
# Copied to .cache/peers/bin/NAME: runs the unpacked program NAME with the unpacked libraries.
root=${0%/*}/../root
for folder in "$root"/usr/lib/*-linux-*; do
    [ -d "$folder" ] && export LD_LIBRARY_PATH="$folder"
done
[ -x "$root/usr/sbin/${0##*/}" ] && exec "$root/usr/sbin/${0##*/}" "$@"
exec "$root/usr/bin/${0##*/}" "$@"
