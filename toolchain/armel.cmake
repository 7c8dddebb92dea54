# ARMv5 and later, soft float, with Debian's cross compiler and toolchain/setup's libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabi-gcc)
list(APPEND CMAKE_PREFIX_PATH /opt/thumbprof/armel)
