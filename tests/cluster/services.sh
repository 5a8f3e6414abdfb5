# shellcheck shell=sh
# The timer under a real systemd, and its metrics through node_exporter.

# scraped TEXT
scraped() {
    curl -sf --noproxy '*' http://127.0.0.1:9100/metrics > out && grep -qF "$1" out
}

service_is() {
    [ "$(systemctl --user show -P "$1" cuprobe.service)" = "$2" ]
}

# A hierarchy without controllers, so that systemd changes nothing in the machine's.
mount_own_cgroups() {
    mount -t tmpfs none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/systemd
    mount -t cgroup -o none,name=cuprobe none /sys/fs/cgroup/systemd
}

# The kernel drops a hierarchy that is unmounted when empty.
drop_own_cgroups() {
    mount_own_cgroups
    find /sys/fs/cgroup/systemd -mindepth 1 -type d -delete
    sleep 0.5
}

# A user's systemd runs the installed units, and starts nothing else. Only the timer's delays are shortened.
timer_feeds_the_exporter() {
    # The unit writes the record of faults to its default folder, which this hides.
    mount -t tmpfs none /var/lib
    mkdir -p /var/lib/prometheus/node-exporter
    unset CUPROBE_STATE_DIR
    # The module's count shows that the GPU is idle.
    mount -t tmpfs none /sys/module
    mkdir /sys/module/nvidia_uvm
    echo 0 > /sys/module/nvidia_uvm/refcnt
    mount -t tmpfs none /run
    mkdir -p /run/systemd/system /run/user units/cuprobe.timer.d
    printf '[Timer]\nOnBootSec=1\nOnUnitInactiveSec=1\nAccuracySec=10ms\n' > units/cuprobe.timer.d/sooner.conf
    printf '[Unit]\n' | tee units/basic.target units/timers.target > units/shutdown.target
    printf '[Unit]\nWants=timers.target\n' > units/default.target
    mkdir units/timers.target.wants
    ln -s /usr/local/lib/systemd/system/cuprobe.timer units/timers.target.wants
    export XDG_RUNTIME_DIR=/run/user SYSTEMD_UNIT_PATH="$PWD/units:/usr/local/lib/systemd/system"
    mount_own_cgroups
    /lib/systemd/systemd --user > systemd.log 2>&1 &
    prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults \
        --collector.textfile > exporter.log 2>&1 &

    until_true scraped 'cuprobe_up 1'
    has out 'node_textfile_scrape_error 0' 'cuprobe_devices 1'
    fake_driver 'on cuInit fail 802'
    until_true scraped 'cuprobe_up 0'
    has out 'cause="fabric-manager"'
    lacks out cuprobe_devices
    until_true service_is ExecMainStatus 5
    service_is Result success || fail "a broken driver fails the unit"
    [ ! -e /var/lib/cuprobe ] || fail "a record was written without a fault of a card"

    fake_driver 'bad_unit fp32'
    until_true scraped 'cause="test-failed"'
    fake_driver
    rm /var/lib/prometheus/node-exporter/cuprobe.prom
    until_true scraped cuprobe_up
    has out 'cause="test-failed"'
    expect 0 cuprobe --repaired all
    until_true scraped 'cuprobe_up 1'
}

test_the_timer() {
    needs prometheus-node-exporter systemctl curl
    trap 'isolated services.sh drop_own_cgroups' EXIT
    isolated services.sh timer_feeds_the_exporter
}

test_the_unit_gives_what_the_alerts_read() {
    flags=$(sed -n 's/^ExecStart=[^ ]* \(.*\) -o .*/\1/p' "$ROOT/contrib/prometheus/cuprobe.service")
    node 8 'count 7'
    put "$(card 7)/current_link_width" 63
    # shellcheck disable=SC2086
    run 1 --sysroot root $flags
    # shellcheck disable=SC2046
    has out 'cuprobe_up 0' 'host_action="reboot"' $(grep -o 'cuprobe_[a-z_]*' "$ROOT/contrib/prometheus/alerts.yml")
    [ "$(grep -c ^cuprobe out)" -le 48 ] || fail "it has too many series"

    node 2
    holder python
    ln -s /dev/nvidia1 root/proc/77/fd/6
    # shellcheck disable=SC2086
    run 0 --sysroot root $flags
    has out 'cuprobe_tested{gpu="0"} 0' 'cuprobe_tested{gpu="1"} 1'
}
