# shellcheck shell=bash
# run_LANGUAGE FILE runs an example. ROOT names the checkout, and BUILD the build folder.
set -euo pipefail

skip() {
    echo "$*"
    exit 77
}

need() {
    local program
    for program; do
        type -P "$program" >/dev/null || skip "$program is not installed"
    done
}

# shellcheck source=tests/docs/stand_ins.sh
source "$ROOT/tests/docs/stand_ins.sh"
# shellcheck source=tests/docs/set_ups.sh
source "$ROOT/tests/docs/set_ups.sh"

run_sh() {
    # shellcheck source=/dev/null
    source "./$1"
}

# The examples print their failures, and go on.
quietly() {
    "$@" 2>errors || { cat errors && false; }
    cat errors
    [[ ! -s errors ]]
}

run_c() {
    cc -std=c11 -Wall -Wextra -Werror -I"$ROOT/include" -x c "$1" -o program \
        -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lgpuerg
    quietly ./program
}

run_python() {
    quietly python "$1"
}

# Each statement has to give rows, from the recording that the set-up left.
run_sql() {
    python - "$1" <<'END'
import pathlib, sqlite3, sys
for statement in pathlib.Path(sys.argv[1]).read_text().split(";")[:-1]:
    rows = sqlite3.connect("train.db").execute(statement).fetchall()
    assert rows, statement
    print(*rows, sep="\n")
END
}

run_csv() {
    gpuerg report --carbon-file "$1" train.db
}

run_calibration() {
    local folder=$XDG_CACHE_HOME/gpuerg/calibration key
    key=$(sed -n 's/^device //p' "$1")
    install -D "$1" "$folder/$key.txt"
    FAKE_GPUS=uuid=${key%_*} gpuerg calibrate --show
}

run_cmake() {
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(app C)' \
        'add_executable(app main.c)' "include(\${CMAKE_CURRENT_SOURCE_DIR}/$1)" >CMakeLists.txt
    cmake -S . -B app-build
    cmake --build app-build
    app-build/app
}

run_yaml() {
    need promtool
    promtool check config "$1"
}

# On a GPU that draws 100 W for a day.
run_promql() {
    need promtool
    cat >query.yml <<END
tests:
  - interval: 1h
    input_series:
      - series: hw_energy_joules_total{hw_type="gpu"}
        values: 0+360000x24
      - series: gpuerg_cgroup_energy_joules_total{namespace="training"}
        values: 0+360000x24
    promql_expr_test:
      - expr: 'sum($(sed 's/#.*//' "$1"))'
        eval_time: 24h
        exp_samples: [{labels: "{}", value: 2.4}]
END
    promtool test rules query.yml
}
