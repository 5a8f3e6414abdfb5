#!/bin/sh
# Accepts an idle rack: runs --health=full on each node, saves the snapshots, and compares them.
# A rack that is slow all over has no odd node, so it must meet absolute limits too. For H100 SXM:
#
#     salloc -N 32 --exclusive --gres=gpu:8 accept.sh rack.snap -r device_count=8 \
#         -r 'measured_memtest_gbs>=2800' -r 'measured_tensor_tflops>=700' \
#         -r 'measured_h2d_gbs>=35' -r 'measured_peer_gbs>=300'
#
# After maintenance, cuprobe --diff rack.snap shows what has changed.
set -eu

case ${1:--}/$* in
[!-]*/*measured_*) saved=$1 && shift ;;
*) echo "usage: accept.sh FILE -r 'measured_...>=LIMIT' [FLAG...]" >&2 && exit 2 ;;
esac
[ ! -e "$saved" ] || { echo "accept.sh: $saved exists" >&2 && exit 2; }

copy=${TMPDIR:-/tmp}/cuprobe.$SLURM_JOB_ID
sbcast --force "$(command -v cuprobe)" "$copy"
# A node's failure is in its snapshot, and one that does not answer is missed by --hosts.
# shellcheck disable=SC2016
srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
    sh -c '"$0" --health=full --snapshot --hostname "$SLURMD_NODENAME" 2> /dev/null; rm -f "$0"' "$copy" > "$saved" || true
cuprobe --from "$saved" --health=full --compare --hosts "$SLURM_JOB_NODELIST" "$@"
