# shellcheck shell=bash
# Installs what the other scripts need, on Debian and Ubuntu. They source it from the root.

# Other major versions format and warn differently.
CLANG_TOOLS_VERSION=14
# RHEL 8's, and that of the manylinux_2_28 wheels.
RELEASE_GLIBC=2.28
RELEASE_TOOLS=build/release-tools

BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config libjansson-dev libmicrohttpd-dev libsqlite3-dev
    libelf-dev libdw-dev liblz4-dev libzstd-dev libutf8proc-dev libcsv-dev)
POCL_PACKAGES=(ocl-icd-libopencl1 pocl-opencl-icd)
TEST_PACKAGES=(
    "${BUILD_PACKAGES[@]}" "${POCL_PACKAGES[@]}"
    abigail-tools
    bash-completion
    binutils
    dpkg-dev
    file
    fish
    g++
    git
    groff-base
    libcmocka-dev
    locales
    ninja-build
    ocl-icd-opencl-dev
    python3-dev
    python3-venv
    scdoc
    shellcheck
    time
    tzdata
    zsh
)
# Installed where the release has them. A test that needs one is skipped without it.
OPTIONAL_TEST_PACKAGES=(
    chromium
    clang-15
    clang-19
    "clang-format-$CLANG_TOOLS_VERSION"
    "clang-tidy-$CLANG_TOOLS_VERSION"
    gcc-aarch64-linux-gnu
    golang-go
    libc6-dev-arm64-cross
    libze-dev
    llvm-spirv-15
    qemu-user
    tmux
)
# Optional too. The tests start and stop these servers themselves, so their services stay off.
SERVER_TEST_PACKAGES=(munge slurmctld slurmd)
CLUSTER_TEST_PACKAGES=(iproute2 openmpi-bin slurm-client)
# Optional too. llvm-14 has the symbolizer.
FUZZ_PACKAGES=(clang-14 libclang-rt-14-dev llvm-14)

step() {
    printf '\n== %s\n' "$*" >&2
}

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

has_command() {
    command -v "$1" >/dev/null
}

# The sanitizers of gcc 12 and clang 14 crash at start where the kernel randomises more than 28 bits
# of an address. A container may forbid turning that off.
with_fixed_addresses() {
    if setarch -R true 2>/dev/null; then
        setarch -R "$@"
    else
        "$@"
    fi
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        has_command sudo || fail "there is no sudo; as root, run: $*"
        sudo "$@"
    fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 "$@" >/dev/null
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

is_available() {
    LC_ALL=C apt-cache policy "$1" | grep 'Candidate: [0-9]' >/dev/null
}

update_package_lists_once() {
    [[ -n ${package_lists_updated-} ]] || apt_get update ||
        echo "Some package lists could not be updated; going on with the rest." >&2
    package_lists_updated=1
}

install_packages() {
    if ! has_command apt-get; then
        echo "There is no apt-get here. Going on, as if the likes of these were installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing ${missing[*]}"
    update_package_lists_once
    apt_get install -y --no-install-recommends "${missing[@]}"
}

install_optional_packages() {
    has_command apt-get || return 0
    local package wanted=()
    for package; do
        is_installed "$package" && continue
        # Container images come without package lists.
        compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null || update_package_lists_once
        if is_available "$package"; then
            wanted+=("$package")
        fi
    done
    install_packages "${wanted[@]}"
}

# Each package has a service of its own name, which Debian would start now and at every boot.
install_server_packages() (
    has_command apt-get || return 0
    policy=/usr/sbin/policy-rc.d
    missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
    fi
    install_optional_packages "${missing[@]}"
    for package in "${missing[@]}"; do
        if is_installed "$package" && has_command systemctl; then
            as_root systemctl --quiet disable "$package" || true
        fi
    done
)

install_python_tools() {
    # The copy records what .venv holds. A .venv that was moved no longer runs.
    if cmp -s scripts/requirements.txt .venv/requirements.txt &&
        .venv/bin/pytest --version &>/dev/null; then
        return
    fi
    step "Installing the Python tools into .venv"
    python3 -m venv --clear .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check \
        -r scripts/requirements.txt
    # For its copies of the T1 and T4 schemas alone.
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps kernel_tuner==1.4.0
    cp scripts/requirements.txt .venv/
}

# NVIDIA builds them for these processors only. Their tests skip without them.
install_cupti_wheels() {
    local folder=.venv/cupti list=requirements-cupti.txt
    if [[ $(uname -m) != @(x86_64|aarch64) ]] || cmp -s scripts/$list $folder/$list; then
        return
    fi
    step "Installing CUPTI 12 and 13 into $folder"
    rm -rf $folder
    .venv/bin/python -m pip install --quiet --disable-pip-version-check \
        --no-deps --target $folder -r scripts/$list
    cp scripts/$list $folder/
}

# Unpacked, because installing the package would start a service. Its tests skip without it.
unpack_prometheus() {
    local folder=build/prometheus package
    if ! has_command apt-get || has_command prometheus || [[ -e $folder/usr/bin/promtool ]]; then
        return
    fi
    mkdir -p $folder
    # Newer releases have promtool in a package of its own.
    for package in prometheus promtool; do
        if is_available $package && (cd $folder && apt-get -qq download $package 2>/dev/null); then
            dpkg-deb --extract $folder/"$package"_*.deb $folder
            rm $folder/"$package"_*.deb
        fi
    done
}

# create_conda_environment FOLDER ARGUMENT... Fails without conda or its kin.
create_conda_environment() {
    local conda
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    conda=${conda:-${MAMBA_EXE:-${CONDA_EXE-}}}
    [[ -n $conda ]] || return
    rm -rf "$1"
    "$conda" create --yes --quiet --prefix "$PWD/$1" --override-channels --channel conda-forge \
        "${@:2}" >/dev/null
}

# With a Python of its own. PyPI's build would bring gigabytes of CUDA.
install_torch() {
    local folder=.venv/torch list=requirements-torch.txt
    if ! cmp -s scripts/$list $folder/$list; then
        step "Installing PyTorch into $folder"
        create_conda_environment $folder --file scripts/$list || return
        cp scripts/$list $folder/
    fi
    list=requirements-trainers.txt
    cmp -s scripts/$list $folder/$list && return
    step "Installing transformers and Lightning into $folder"
    $folder/bin/python -m pip install --quiet -r scripts/$list && cp scripts/$list $folder/
}

# A compiler for an old glibc, and libraries that were built for it.
install_release_tools() {
    local list=packaging/release-packages.txt platform compiler
    cmp -s $list $RELEASE_TOOLS/packages.txt && return
    platform=linux-$(uname -m | sed s/x86_64/64/)
    compiler=("gcc_impl_$platform=12" "sysroot_$platform=$RELEASE_GLIBC")
    step "Installing the release tools into $RELEASE_TOOLS"
    CONDA_OVERRIDE_GLIBC=$RELEASE_GLIBC \
        create_conda_environment $RELEASE_TOOLS --file $list "${compiler[@]}" || return
    # conda's compiler would have every program look for its libraries in that folder.
    sed -i -E 's/-rpath [^ }]+//' $RELEASE_TOOLS/lib/gcc/*/*/specs
    # conda-forge has no libcsv. The system's needs little of glibc, as the release's check confirms.
    install_packages libcsv-dev && cp /usr/include/csv.h $RELEASE_TOOLS/include || return
    find /usr/lib64 /usr/lib/"$(uname -m)"-linux-gnu -maxdepth 1 -name 'libcsv.so*' \
        -exec cp -P {} $RELEASE_TOOLS/lib \; 2>/dev/null || true
    cp $list $RELEASE_TOOLS/packages.txt
}

# The build's libraries and Python for aarch64. apt keeps its state in the folder, so the machine
# gains no architecture.
unpack_aarch64_libraries() (
    folder=$PWD/build/aarch64
    mapfile -t packages < <(printf '%s\n' "${BUILD_PACKAGES[@]}" | grep -e -dev)
    packages+=(libpython3-dev python3)
    [[ $(cat "$folder/packages.txt" 2>/dev/null) != "${packages[*]}" ]] || return 0
    has_command apt-get && has_command aarch64-linux-gnu-gcc || return
    step "Unpacking aarch64 libraries into build/aarch64"
    rm -rf "$folder"
    mkdir -p "$folder"/apt/{lists,archives}/partial
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "APT::Sandbox::User=$(id -un)" -o Dir::State::status=/dev/null -o Debug::NoLocking=1
        -o "Dir::State=$folder/apt" -o "Dir::Cache=$folder/apt")
    "${apt[@]}" update || return
    "${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}" >/dev/null || return
    for package in "$folder"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$folder" || return
    done
    rm -rf "$folder/apt"
    # Absolute links would lead to this machine's own files.
    find "$folder" -lname '/*' -exec sh -c 'ln -sfnr "$1$(readlink "$2")" "$2"' - "$folder" {} \;
    [[ -e $folder/lib ]] || ln -s usr/lib "$folder/lib"
    echo "${packages[*]}" >"$folder/packages.txt"
)

install_fuzz_tools() {
    install_packages "${BUILD_PACKAGES[@]}" libcmocka-dev ninja-build
    install_optional_packages "${FUZZ_PACKAGES[@]}"
}

install_conda_environments() {
    install_torch || echo "There is no PyTorch, so its tests skip." >&2
    install_release_tools || echo "There are no release tools, so their tests skip." >&2
}

install_test_tools() {
    install_packages "${TEST_PACKAGES[@]}"
    install_python_tools
    # Beside the rest, since each installer keeps one processor busy at most.
    install_conda_environments &
    install_optional_packages "${OPTIONAL_TEST_PACKAGES[@]}"
    install_server_packages "${SERVER_TEST_PACKAGES[@]}"
    install_optional_packages "${CLUSTER_TEST_PACKAGES[@]}"
    has_command "clang-tidy-$CLANG_TOOLS_VERSION" || install_packages clang-format clang-tidy
    unpack_prometheus
    install_cupti_wheels
    unpack_aarch64_libraries || echo "There are no aarch64 libraries, so their tests skip." >&2
    wait
}

configure_dev() {
    cmake --preset dev -DGPUERG_PYTEST="$PWD/.venv/bin/pytest"
}
