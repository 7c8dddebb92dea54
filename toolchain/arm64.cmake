# AArch64, with Debian's cross compiler and toolchain/setup's libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
list(APPEND CMAKE_PREFIX_PATH /opt/thumbprof/arm64)
