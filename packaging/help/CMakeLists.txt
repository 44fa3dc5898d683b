# The completions ask the installed command. The man pages are made by running the built one.

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES gpuerg.bash DESTINATION ${data}/bash-completion/completions RENAME gpuerg)
install(FILES gpuerg.zsh DESTINATION ${data}/zsh/site-functions RENAME _gpuerg)
install(FILES gpuerg.fish DESTINATION ${data}/fish/vendor_completions.d)

find_package(Python3 3.8 COMPONENTS Interpreter)
find_program(GPUERG_SCDOC scdoc)
if(NOT Python3_FOUND OR NOT GPUERG_SCDOC)
  message(STATUS "Python or scdoc was not found, so the man pages are left out")
  return()
endif()
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR, the man pages are left out")
  return()
endif()

set(made ${CMAKE_CURRENT_BINARY_DIR}/man)
file(GLOB sources CONFIGURE_DEPENDS *.py *.scd ${PROJECT_SOURCE_DIR}/include/gpuerg/*.h)
add_custom_command(OUTPUT ${made}/man1/gpuerg.1
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${made}
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/man_pages.py --output ${made}
    --libraries $<TARGET_FILE_DIR:gpuerg> --scdoc ${GPUERG_SCDOC}
    --headers ${PROJECT_SOURCE_DIR}/include/gpuerg
    -- ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:gpuerg_command>
  DEPENDS gpuerg_command ${sources}
  COMMENT "Making the man pages"
  VERBATIM)
add_custom_target(gpuerg_help ALL DEPENDS ${made}/man1/gpuerg.1)
install(DIRECTORY ${made}/ TYPE MAN)
