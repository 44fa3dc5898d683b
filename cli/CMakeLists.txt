find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson>=2.11)
pkg_check_modules(SQLITE IMPORTED_TARGET sqlite3>=3.31)
pkg_check_modules(MICROHTTPD libmicrohttpd>=0.9.71)
pkg_check_modules(BINARIES IMPORTED_TARGET libelf libdw liblz4 libzstd)
pkg_check_modules(UTF8PROC IMPORTED_TARGET libutf8proc)
find_library(CSV_LIBRARY csv)
if(NOT UTF8PROC_FOUND OR NOT CSV_LIBRARY
   OR NOT JANSSON_FOUND OR NOT SQLITE_FOUND OR NOT MICROHTTPD_FOUND OR NOT BINARIES_FOUND)
  message(FATAL_ERROR "The command needs Jansson, SQLite, libmicrohttpd, libelf, libdw, LZ4, Zstandard, "
    "utf8proc and libcsv "
    "(libjansson-dev, libsqlite3-dev, libmicrohttpd-dev, libelf-dev, libdw-dev, liblz4-dev, libzstd-dev, "
    "libutf8proc-dev, libcsv-dev). "
    "To build the library alone, pass -DGPUERG_BUILD_COMMAND=OFF.")
endif()

# Everything but main(), so that tests can link it.
set(folders common store analysis render cli)
list(TRANSFORM folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(gpuerg_commands STATIC ${sources})
target_include_directories(gpuerg_commands PUBLIC
  . ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
# Only its header: the exporter opens libmicrohttpd at run time.
target_include_directories(gpuerg_commands SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIRS})
target_compile_options(gpuerg_commands PRIVATE -Wmissing-prototypes)
target_link_libraries(gpuerg_commands PUBLIC PkgConfig::JANSSON PkgConfig::SQLITE
  PkgConfig::BINARIES PkgConfig::UTF8PROC ${CSV_LIBRARY} m ${CMAKE_DL_LIBS})
find_package(Threads REQUIRED)
target_link_libraries(gpuerg_commands PUBLIC Threads::Threads)

file(GLOB page_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/render/html/page/*)
set_source_files_properties(${PROJECT_SOURCE_DIR}/render/html/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS "PAGE_FOLDER=\"${PROJECT_SOURCE_DIR}/render/html/page\"")

set(hook ${CMAKE_CURRENT_SOURCE_DIR}/advise/sitecustomize.py)
set_source_files_properties(advise/hook.c PROPERTIES OBJECT_DEPENDS ${hook}
  COMPILE_DEFINITIONS "HOOK_FILE=\"${hook}\"")

add_executable(gpuerg_command main.c)
target_link_libraries(gpuerg_command PRIVATE gpuerg_commands gpuerg)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  # That folder stays where it is when the prefix moves.
  set(library_path "$ORIGIN/${bin_to_lib}" ${CMAKE_INSTALL_LIBDIR})
else()
  set(library_path "$ORIGIN/${bin_to_lib}")
endif()
set_target_properties(gpuerg_command PROPERTIES OUTPUT_NAME gpuerg INSTALL_RPATH "${library_path}")
install(TARGETS gpuerg_command)
