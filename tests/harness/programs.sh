# shellcheck shell=sh
# One-kernel programs, built by nvcc in each of the ways that decide whether they run on an H100 whose
# driver is for CUDA 13.0.

# gen TARGET...: nvcc's flags for sm_N or compute_N.
gen() {
    for _target; do
        printf ' -gencode=arch=compute_%s,code=%s' "${_target#*_}" "$_target"
    done
}

# Each line has the runtime's error code, the verdict, the cause, a variable, and how the program is built.
programs() {
    cat <<END
0 native - - $(gen sm_90)
0 native - - $(gen sm_90a)
0 native - - $(gen sm_90) --compress-mode size
0 ptx - - $(gen compute_80)
0 ptx - - $(gen compute_90a)
209 no no-kernel-image - $(gen sm_80)
209 no no-kernel-image - $(gen sm_89)
209 no no-kernel-image - $(gen sm_100f)
209 no no-kernel-image - $(gen sm_100 compute_100)
222 no ptx-too-new - $(gen compute_80) -DRELABELLED
0 native - - $(gen compute_80 sm_90) -DRELABELLED
222 no ptx-too-new - $(gen compute_75 compute_80) -DRELABELLED
0 ptx - - -rdc=true $(gen compute_80)
0 ptx - - -rdc=true $(gen compute_80 sm_80)
500 no no-kernel-image - -rdc=true $(gen sm_80)
209 no no-kernel-image - $(gen sm_80) -DLINKED_FOR_90
209 no no-kernel-image CUDA_FORCE_PTX_JIT $(gen sm_90)
0 ptx - CUDA_FORCE_PTX_JIT $(gen sm_90 compute_90)
223 no no-kernel-image CUDA_DISABLE_PTX_JIT $(gen compute_80)
0 native - - $(gen sm_90) -DIN_A_LIBRARY
209 no no-kernel-image - $(gen sm_80) -DIN_A_LIBRARY
0 native - - $(gen sm_90) -DBESIDE_EMPTY_FILES
END
}

# build_program NAME FLAG...
build_program() {
    _name=$1
    shift
    case $* in
    *LINKED_FOR_90*) "$NVCC" -c k.cu -o "$_name.o" "$@" && "$NVCC" -arch=sm_90 "$_name.o" -o "$_name" ;;
    *IN_A_LIBRARY*) "$NVCC" -shared -Xcompiler -fPIC k.cu -o "lib$_name.so" "$@" &&
        cc -L. "-l$_name" "-Wl,-rpath,$PWD" -o "$_name" ;;
    *BESIDE_EMPTY_FILES*) : > empty.cu && "$NVCC" -c empty.cu -o plain.o --compress-mode none &&
        cp empty.cu other.cu && "$NVCC" -c other.cu -o zstd.o --compress-mode size && "$NVCC" k.cu plain.o zstd.o -o "$_name" "$@" ;;
    *RELABELLED*) "$NVCC" k.cu -o "$_name" --compress-mode none "$@" &&
        python3 "$ROOT/tests/harness/fatbin.py" --relabel "$_name" 80 2 ;;
    *) "$NVCC" k.cu -o "$_name" "$@" ;;
    esac
}

# judge_programs judge|launch: with launch, each verdict is also held against a real run.
judge_programs() {
    needs python3
    "$NVCC" --version | grep -q 'release 13.0' || skip "needs nvcc 13.0"
    # CUDA's headers compile much faster as old C++.
    export NVCC_APPEND_FLAGS=-std=c++03
    cat > k.cu <<'END'
extern "C" int printf(const char *, ...);
__global__ void k(int *out) { if (out) *out = 1; }
int main() { k<<<1, 1>>>(0); int error = cudaGetLastError(); printf("%d\n", error ? error : cudaDeviceSynchronize()); }
END
    programs | cat -n > rows
    while read -r row _ _ _ _ flags; do
        # shellcheck disable=SC2086
        build_program "p$row" $flags > "p$row.log" 2>&1 &
        [ $((row % $(nproc))) -ne 0 ] || wait
    done < rows
    wait
    while read -r row code verdict name variable flags; do
        [ -x "p$row" ] || fail "$flags: $(cat "p$row.log")"
        [ "$variable" != - ] || variable=UNUSED
        expect $((code != 0)) env "$variable=1" ./cuprobe --can-run "p$row" -d 0 -f csv
        has out ",$verdict,"
        [ "$name" = - ] || cause "$name"
        [ "$1" != launch ] || same "$flags: $(env CUDA_CACHE_DISABLE=1 "$variable=1" "./p$row")" "$flags: $code"
    done < rows
}

# A kernel that works only if it was built for sm_90a.
write_wgmma_kernel() {
    echo '__global__ void k() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
asm volatile("wgmma.fence.sync.aligned;");
#else
__trap();
#endif
}
int main() { k<<<1, 128>>>(); return cudaGetLastError() || cudaDeviceSynchronize(); }' > wgmma.cu
}
