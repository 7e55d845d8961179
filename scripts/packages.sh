# Sourced by the scripts beside it: installing what is missing, and saying so.

missing=()

has_library() { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -F "$1" >/dev/null; }
has_program() { PATH=$PATH:/usr/sbin command -v "$1" >/dev/null; }
has_file() { compgen -G "$1" >/dev/null; }
has_driver() { has_file '/etc/OpenCL/vendors/*.icd' || has_library libnvidia-opencl.so.1 || [ -n "${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}" ]; }

target_folder() {
    cargo metadata --format-version 1 --no-deps | python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])'
}

# need PACKAGE TEST...: notes Debian's package unless the test passes.
need() { "${@:2}" || missing+=("$1"); }

need_basics() {
    has_program cargo || { echo "clpad needs Rust 1.95 or later: install it with rustup, and run this again." >&2; exit 1; }
    need build-essential has_program cc
    [ "$(uname)" != Linux ] || need ocl-icd-libopencl1 has_library libOpenCL.so.1
}

need_window() {
    [ "$(uname)" = Linux ] || return 0
    need libvulkan1 has_library libvulkan.so.1
    need mesa-vulkan-drivers has_file '/usr/share/vulkan/icd.d/*.json'
    need libxkbcommon-x11-0 has_library libxkbcommon-x11.so.0
    need libxcursor1 has_library libXcursor.so.1
    need libxi6 has_library libXi.so.6
    need libx11-xcb1 has_library libX11-xcb.so.1
}

install_missing() {
    [ ${#missing[@]} -gt 0 ] || return 0
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    if ! has_program apt-get || ! has_program "${sudo[0]:-env}"; then
        echo "Install these, or your system's packages of the same things, and run this again: ${missing[*]}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
