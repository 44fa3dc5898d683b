# shellcheck shell=bash
# What an example takes for granted. The mark "set-up: NAME" runs set_up_NAME before it.

export FAKE_GPUS LD_LIBRARY_PATH OCL_ICD_VENDORS
SAMPLES=$ROOT/tests/compatibility/samples

set_up_two_gpus() {
    FAKE_GPUS="idle=120;idle=100"
}

set_up_intel_gpu() {
    LD_LIBRARY_PATH=$BUILD/tests/fakes/level_zero_loader
    [[ -e $LD_LIBRARY_PATH/libze_loader.so.1 ]] || skip "libze-dev is not installed"
    FAKE_GPUS=name=Arc
}

set_up_pocl() {
    OCL_ICD_VENDORS=$(compgen -G '/etc/OpenCL/vendors/pocl*.icd') || skip "PoCL is not installed"
    FAKE_GPUS=
    unset LD_PRELOAD # real kernels take real time
}

set_up_rapl() {
    install -D -m 400 /dev/null "$GPUERG_SYSFS_ROOT/class/powercap/intel-rapl:0/energy_uj"
    # Else the shell would expand the example's pattern in the real /sys.
    set -f
}

set_up_nvrtc() {
    if [[ $(gpuerg occupancy --arch sm_90 gemm.cu 2>&1) == *"needs NVRTC"* ]]; then
        skip "NVRTC is not installed"
    fi
}

set_up_nvcc() {
    need nvcc
    set_up_nvrtc
    local kind
    # nvcc is slow.
    for kind in cubin ptx; do
        if grep -q "gemm.$kind" example; then
            nvcc -arch=sm_90 -$kind gemm.cu
        fi
    done
}

set_up_spirv_tools() {
    need clang-15 llvm-spirv-15
}

set_up_examples() {
    ln -s "$BUILD/examples/regions" .
}

# The scripts of a checkout in which everything is installed and built.
set_up_checkout() {
    cp -r "$ROOT/scripts" .
    ln -s "$BUILD" build/demo
    printf '%s() { :; }\n' install_packages install_test_tools cmake >>scripts/setup.sh
    # These would start the tests again, of which this is one.
    echo 'ctest() { echo ctest "$@"; }; with_fixed_addresses() { "$@"; }' >>scripts/setup.sh
    truncate --size 0 scripts/fuzz scripts/lint
}

set_up_recording() {
    cp examples/h100-recording.db train.db
    cp train.db run.db
}

set_up_profile() {
    cp "$SAMPLES/profile.db" train.db
}

# A program whose step has two kernels.
set_up_training() {
    cat >train.py <<'END'
import os
steps = "repeat:20 kernel:forward:0.01:300 kernel:backward:0.02:300 end sync"
os.execvp("traced_program", ["traced_program", *steps.split()])
END
}

set_up_search() {
    cp "$SAMPLES/tune.json" search.json
}

# A recording that was made on the afternoon of 5 March 2024, and that year's intensities.
set_up_march_2024() {
    set_up_recording
    python -c 'import sqlite3
with sqlite3.connect("train.db") as database:
    database.execute("UPDATE metadata SET value = 1709645400 WHERE key = ?", ["start_unix_seconds"])'
    printf '%s\n' 'Datetime (UTC),Carbon intensity gCO2eq/kWh (direct)' \
        '2024-03-05 13:00:00,20' '2024-03-05 14:00:00,25' >FR_2024_hourly.csv
}

set_up_array_task() {
    set_up_nvrtc
    export SLURM_ARRAY_TASK_ID=1
}

set_up_installed() {
    cmake --install "$BUILD" --prefix prefix >/dev/null
    cp "$ROOT/tests/packaging/consumer/main.c" .
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name gpuerg.pc)")
    export PKG_CONFIG_PATH CMAKE_PREFIX_PATH=$PWD/prefix
}

set_up_saving() {
    for name in train padded; do
        xz -dc "$ROOT/tests/data/h100-saving/$name.db.xz" >"$name.db"
    done
}
