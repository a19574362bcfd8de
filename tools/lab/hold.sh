#!/bin/sh
# Usage: hold.sh NAME HOSTS_TEXT, inside fresh network, mount and UTS namespaces.
# Keeps the namespaces alive until standard input closes, which it does however the owner ends,
# then kills what still runs in them.
set -eu

# shellcheck disable=SC3013 # dash, bash and BusyBox all have -ef
if [ /proc/$$/ns/net -ef /proc/$PPID/ns/net ]; then
    echo "hold.sh must be started in a network namespace of its own" >&2
    exit 2
fi

{ echo "$1" >/proc/sys/kernel/hostname; } 2>/dev/null || hostname "$1"

# /sys shows the devices of the namespace that mounted it. The control groups are carried over.
cd /sys/fs/cgroup
mount -t sysfs sysfs /sys
mount --no-canonicalize --rbind . /sys/fs/cgroup
cd /

hosts=$(mktemp)
printf '%s\n' "$2" >"$hosts"
chmod 644 "$hosts"
mount --bind "$hosts" /etc/hosts
rm "$hosts"

echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
echo 0 >/proc/sys/net/ipv6/conf/default/router_solicitations
echo 1 >/proc/sys/net/ipv6/conf/default/keep_addr_on_down
ip link set lo up

echo ready
read -r _ || true

# A process may fork while the others are being killed, so go round until none is left.
for _ in 1 2 3 4 5 6 7 8 9 10; do
    found=false
    for process in /proc/[0-9]*; do
        # shellcheck disable=SC3013
        if [ "$process" != /proc/$$ ] && [ "$process/ns/net" -ef /proc/$$/ns/net ]; then
            kill -KILL "${process#/proc/}" 2>/dev/null && found=true
        fi
    done
    $found || break
done
