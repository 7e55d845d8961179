# Sourced after packages.sh: building for Windows on Linux, and running the result under Wine.

windows_target=x86_64-pc-windows-gnu

need_windows_compiler() {
    need gcc-mingw-w64-x86-64-win32 has_program x86_64-w64-mingw32-gcc
}

need_wine() {
    need wine has_program wine
    need wine64 has_file '/usr/lib/wine/wine64'
    need unzip has_program unzip
    need python3-pip /usr/bin/python3 -c 'import pip' 2>/dev/null
}

add_windows_target() {
    [ -d "$(rustc --print target-libdir --target $windows_target)" ] || rustup target add $windows_target
}

# Wine 8 lacks the library from which Rust's standard library takes random numbers.
add_random_numbers_to_wine() {
    x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
unsigned char SystemFunction036(void *bytes, unsigned long count);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
C
}

# Intel's runtime for Windows, in C:\intel, with the Khronos loader that comes with it.
add_opencl_to_wine() {
    local wheels folder=$WINEPREFIX/drive_c/intel
    wheels=$(mktemp -d)
    /usr/bin/python3 -m pip download -q --no-deps --only-binary :all: --platform win_amd64 -d "$wheels" \
        intel-opencl-rt intel-cmplr-lib-rt tbb
    for wheel in "$wheels"/*.whl; do
        unzip -q -o "$wheel" -d "$wheels/files"
    done
    mkdir -p "$folder"
    cp -r "$wheels"/files/*.data/data/Library/bin/. "$folder"
    mv "$folder/OpenCL.dll" "$WINEPREFIX/drive_c/windows/system32/opencl.dll"
    wine reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v 'C:\intel\intelocl64.dll' /t REG_DWORD /d 0 /f >/dev/null
    rm -rf "$wheels"
}

# Afterwards `wine clpad.exe` works, and finds one device.
set_up_wine() {
    export WINEPREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/clpad-tests/wine WINEDEBUG=-all WINEPATH='C:\intel'
    # Wine would otherwise use its own OpenCL, offer to download .NET and a web browser, and debug each crash.
    export WINEDLLOVERRIDES='opencl=n;mscoree=;mshtml=;winedbg.exe='
    [ ! -f "$WINEPREFIX/ready" ] || return 0
    echo "Setting up Wine with Intel's OpenCL runtime in $WINEPREFIX"
    mkdir -p "$WINEPREFIX"
    DISPLAY='' wineboot --init 2>/dev/null
    wine winecfg -v win10
    [ -f "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" ] || add_random_numbers_to_wine
    add_opencl_to_wine
    wineserver --wait
    touch "$WINEPREFIX/ready"
}
