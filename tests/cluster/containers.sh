# shellcheck shell=sh
# The recipes for Docker and Kubernetes, under podman. No registry is asked for anything.

# Makes the base image that the Dockerfile names from this machine's shell and libc, with the fake
# driver and its profile. Then builds the recipe on it as my-image.
build_image() {
    for folder in /run /var/lib /sys/fs/cgroup /dev/shm; do
        mount -t tmpfs none "$folder"
    done
    printf '[storage]\ndriver = "vfs"\nrunroot = "/run/storage"\ngraphroot = "/var/lib/storage"\n' > storage.conf
    cat > containers.conf <<END
[containers]
netns = "host"
default_ulimits = []
default_sysctls = []
[engine]
runtime = "$PWD/crun"
cgroup_manager = "cgroupfs"
events_logger = "none"
END
    # Containers join no cgroup, so that the machine's stay as they are.
    printf '#!/bin/sh\nexec %s --cgroup-manager=disabled "$@"\n' "$(command -v crun)" > crun
    chmod +x crun
    export CONTAINERS_STORAGE_CONF="$PWD/storage.conf" CONTAINERS_CONF="$PWD/containers.conf"
    mkdir -p base/machine base/driver
    cp profile base/machine
    cp "$BUILD/fake/libcuda.so.1" base/driver
    # shellcheck disable=SC2046
    cp -L --parents /bin/sh /bin/sleep /bin/true $(ldd /bin/sh "$BUILD/cuprobe-worker" | grep -o '/lib[^ ]*' | sort -u) base
    tar -C base -cf base.tar .
    expect 0 podman import -c CMD=true -c ENV=PATH=/usr/local/bin:/bin -c ENV=LD_LIBRARY_PATH=/driver \
        -c ENV=FAKE_CUDA=/machine/profile base.tar "$(sed -n 's/^FROM //p' "$ROOT/contrib/docker/Dockerfile")"
    mkdir -p context
    cp cuprobe "$ROOT/contrib/docker/Dockerfile" context
    expect 0 podman build --pull-never --format docker -t my-image context
}

container_turns_unhealthy() {
    build_image
    expect 0 podman run -d --name job -v "$PWD:/machine" --pull never my-image sleep 300
    expect 0 podman healthcheck run job
    fake_driver 'on cuInit fail 802'
    expect 1 podman healthcheck run job
    expect 0 podman inspect job
    json_is '.[0].State.Health.Log | map(.ExitCode)' '[0,1]'
    has out 'cuprobe: fabric-manager: '
}

test_the_dockerfile() {
    needs podman crun jq
    isolated containers.sh container_turns_unhealthy
}

play() {
    build_image
    expect "$1" podman kube play --network host "$ROOT/contrib/kubernetes/pod.yaml"
}

job_runs_on_two_gpus() {
    fake_driver gpu
    play 0
    expect 0 timeout 60 podman wait training-job
    out_is 0
}

job_never_starts_on_a_faulty_one() {
    fake_driver gpu 'on cuLaunchKernel@1 corrupt'
    play 125
    has err 'init container' 'exited with code 1'
    ! podman inspect -f '{{.State.Status}}' training-job | grep -E 'running|exited' || fail "the job ran"
}

test_the_pod() {
    needs podman crun catatonit
    isolated containers.sh job_runs_on_two_gpus
    isolated containers.sh job_never_starts_on_a_faulty_one
}
