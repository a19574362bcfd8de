#!/bin/sh
# The first process of the user-mode kernel that uml.py starts. It finds the job in the machine's
# /dev/shm, and leaves the output and the exit status there.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
EXCHANGE=/run/exchange

prepare() {
    mount -t proc proc /proc
    mount -t sysfs sysfs /sys
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    mount -t tmpfs tmpfs /run
    mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
    mkdir -p "$EXCHANGE" /run/tmp /run/modules/lib /dev/pts /dev/shm
    mount -t devpts devpts /dev/pts
    mount -t tmpfs tmpfs /dev/shm
    mount -t hostfs -o /dev/shm hostfs "$EXCHANGE"
    ln -s /proc/self/fd /dev/fd
    ln -s /proc/self/fd/0 /dev/stdin
    ln -s /proc/self/fd/1 /dev/stdout
    ln -s /proc/self/fd/2 /dev/stderr
    # The kernel asks for a module when it first needs one, as it does on an installed system.
    ln -s /usr/lib/uml/modules /run/modules/lib/modules
    printf '#!/bin/sh\nexec %s -d /run/modules "$@"\n' "$(command -v modprobe)" >/run/modprobe
    chmod +x /run/modprobe
    echo /run/modprobe >/proc/sys/kernel/modprobe
    /run/modprobe -a ipv6 tun
    ip link set lo up
}

# Kernel settings are shared on an ordinary machine, so this must never run on one.
[ $$ = 1 ] || exit 2
prepare
sh "$EXCHANGE/job" >>"$EXCHANGE/stdout" 2>>"$EXCHANGE/stderr" <"$EXCHANGE/stdin"
status=$?
sync
echo $status >"$EXCHANGE/status"
exec sleep infinity
