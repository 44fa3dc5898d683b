find_path(LEVEL_ZERO_HEADERS level_zero/zes_ddi.h)
find_program(LEVEL_ZERO_CLANG clang-15)
find_program(LEVEL_ZERO_LLVM_SPIRV llvm-spirv-15)
