# shellcheck shell=sh
# shellcheck disable=SC2016
# --can-run on folders of Python packages.

# shellcheck source=tests/harness/binaries.sh
. "$ROOT/tests/harness/binaries.sh"

# package NAME [FILE 'CONTAINER...']...
package() {
    _package=site-packages/$1
    shift
    mkdir -p "$_package"
    : > "$_package/__init__.py"
    while [ $# -gt 0 ]; do
        library "$_package/$1" "$2"
        shift 2
    done
}

test_builds_of_one_thing_excuse_each_other() {
    package bits libbits_cuda118.so sm_80 libbits_cuda124.so sm_90
    run 0 --can-run site-packages --strict
    run 1 --can-run site-packages/bits/libbits_cuda118.so
    package bits libbits_cuda124.so lto_90
    run 1 --can-run site-packages
}

test_an_optional_library() {
    package serve _C.so sm_80,sm_90 ops/_flash.so sm_90a
    package serve/ops
    run 0 --can-run site-packages --for 8.0 --strict
    shows 'pass site-packages/serve runs natively; 2 files, 1 not needed'

    # Not if the other is as narrow, is in another package, is needed by it, or needs it.
    package serve _C.so sm_80,sm_86
    run 1 --can-run site-packages --for 8.0
    package wide _C.so sm_80,sm_90
    run 1 --can-run site-packages --for 8.0
    package serve _C.so sm_80,sm_90
    library site-packages/serve/ops/_flash.so sm_90a site-packages/serve/_C.so -Wl,-rpath,'$ORIGIN/..'
    run 1 --can-run site-packages --for 8.0
    package serve ops/_flash.so sm_90a
    library site-packages/wide/_C.so sm_80,sm_90 site-packages/serve/ops/_flash.so
    run 1 --can-run site-packages --for 8.0
    cause no-kernel-image _flash.so

    rm -r site-packages/wide site-packages/serve/__init__.py site-packages/serve/ops/__init__.py
    run 1 --can-run site-packages --for 8.0
}

test_python_loads_nvidias_libraries_by_hand() {
    package nvidia nccl/lib/libnccl.so.77 sm_90
    package torch
    library site-packages/torch/lib/libtorch.so sm_90 site-packages/nvidia/nccl/lib/libnccl.so.77
    for path in site-packages site-packages/torch site-packages/torch/lib/libtorch.so; do
        run 0 --can-run $path --strict
    done
    rm -r site-packages/nvidia
    run 1 --can-run site-packages
    cause library-missing
}

test_a_line_for_each_package_and_a_record_for_each_file() {
    needs jq
    package a one.so sm_90 two.so compute_80
    package b one.so sm_80 two.so sm_75
    package c one.so sm_90
    mkdir python3.10
    mv site-packages python3.10
    ln -s python3.10 python3.1
    run 1 --can-run python3.10/.. --ignore '*/libcuda*' --ignore '*.o' --ignore '*/payload' --ignore '*/cuprobe'
    tr -s ' ' < out | sed 's,python3.10/../python3.10/site-packages/,,' > lines
    mv lines out
    out_is 'NVIDIA H100 80GB HBM3 9.0 CUDA 13.0' ' fail b one.so: no (no-kernel-image); 2 files' \
        ' pass a runs after compiling PTX; 2 files' ' pass c runs natively' '1 failed, 2 passed; 5 files with GPU code in all'
    same "$(grep -c '^cuprobe: ' err)" 1
    run 1 --can-run python3.10 --json
    json_is '[.files[].gpus[0].fails]' '[0,0,1,1,0]'
    run 0 --can-run python3.10 --ignore 'python*/b/*'
    run 1 --can-run python3.10 --ignore '*/b/one.so'
}

test_progress_shows_only_on_a_terminal() {
    needs script
    package a one.so sm_90
    expect 0 env TERM=xterm script -qec './cuprobe --can-run site-packages' /dev/null
    has out 'Reading file'
    run 0 --can-run site-packages
    empty err
}
