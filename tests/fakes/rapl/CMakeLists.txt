# The library is preloaded into programs that have no sanitizer, too.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

gpuerg_add_fake(fake_rapl FOLDER rapl FILE libfake-rapl.so SOURCES preload.c)
