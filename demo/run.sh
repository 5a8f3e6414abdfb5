#!/bin/sh
# Shows cuprobe on the snapshots in this folder, so it needs no GPU. Usage: run.sh CUPROBE
set -eu

PATH=$(cd "$(dirname "$1")" && pwd):$PATH
cd "$(dirname "$0")/.."

title() {
    printf '\n# %s\n# %s\n' "$@"
}

# show STATUS COMMAND: stops the demo if the command has another exit status.
show() {
    printf '\n$ %s\n' "$2"
    status=0
    sh -c "$2" 2>&1 || status=$?
    [ "$status" -eq 0 ] || echo "(exit status $status)"
    [ "$status" -eq "$1" ]
}

echo '# cuprobe --snapshot saves a machine, and --from reads it back. On the machine itself, leave --from out.'

title 'The report' 'Real: an H200, saved with cuprobe --health=full --snapshot.'
show 0 'cuprobe --from demo/h200.snap'

title 'Look-ups for scripts' 'Real: the same H200.'
show 0 'cuprobe --from demo/h200.snap -a multiProcessorCount,compute_capability'
show 0 'cuprobe --from demo/h200.snap -a name,measured_tensor_tflops --json'

title 'A health check that passes' 'Real: the same H200, tested under load.'
show 0 'cuprobe --from demo/h200.snap --health=full 2> /dev/null'

title 'A health check that fails' 'Simulated: two GPUs, with an ECC error of one in the kernel log.'
show 1 'cuprobe --from demo/ecc-error.snap --health -q'
show 1 'cuprobe --from demo/ecc-error.snap -a pci_address,action -f table 2> /dev/null'

title 'A fault is remembered' 'Simulated: a GPU gave a wrong result two days ago. The node has been rebooted, and a job is running.'
show 1 'cuprobe --from demo/remembered.snap --health'

title 'Why CUDA does not work' 'Simulated: a machine rebuilt from a public bug report.'
show 5 'cuprobe --from demo/no-firmware.snap -q'

title 'The odd hosts of a fleet' 'Simulated: six copies of a real H100, of which two were edited.'
show 1 "cuprobe --from demo/rack.snap --compare --hosts 'gpu[1-7]'"
