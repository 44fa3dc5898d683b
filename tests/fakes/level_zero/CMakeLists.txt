include(find.cmake)
if(NOT LEVEL_ZERO_HEADERS)
  return()
endif()

# The loader wants every table that its headers name, so those we do not fill are left empty.
set(empty_tables "")
foreach(api ze zes zet)
  file(STRINGS ${LEVEL_ZERO_HEADERS}/level_zero/${api}_ddi.h getters
    REGEX "^${api}Get[A-Za-z]+ProcAddrTable\\($")
  foreach(getter ${getters})
    string(APPEND empty_tables "__attribute__((weak, visibility(\"default\"))) "
      "int ${getter}int version, void *table) { return 0; }\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT empty_tables.c CONTENT "${empty_tables}")

add_library(fake_level_zero_core OBJECT codes.c commands.c modules.c objects.c sysman.c)
set_target_properties(fake_level_zero_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(fake_level_zero_core PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(fake_level_zero_core SYSTEM PUBLIC ${LEVEL_ZERO_HEADERS})

function(add_level_zero_fake target number)
  gpuerg_add_fake(${target} ${ARGN} devices.c)
  target_compile_definitions(${target} PRIVATE FAKE_DRIVER_NUMBER=${number})
  target_link_libraries(${target} PRIVATE fake_level_zero_core fake_board)
  # Its functions have the loader's names, and its state must outlive the loader's dlclose().
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
endfunction()

# Two drivers, for ZE_ENABLE_ALT_DRIVERS.
foreach(number 0 1)
  add_level_zero_fake(fake_level_zero_driver${number} ${number}
    FOLDER level_zero FILE libze_fake${number}.so.1
    SOURCES tables.c ${CMAKE_CURRENT_BINARY_DIR}/empty_tables.c)
endforeach()

add_level_zero_fake(fake_level_zero_loader 0
  FOLDER level_zero_loader FILE libze_loader.so.1 SOURCES sysman_init.c)

gpuerg_add_fake(fake_level_zero_stub FOLDER level_zero_stub FILE libze_loader.so.1 SOURCES stub.c)
