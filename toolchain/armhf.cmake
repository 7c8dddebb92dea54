# ARMv7, Thumb-2 and hard float, with Debian's cross compiler and toolchain/setup's libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
list(APPEND CMAKE_PREFIX_PATH /opt/thumbprof/armhf)
