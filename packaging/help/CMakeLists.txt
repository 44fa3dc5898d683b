# Completions and man pages, made from the built command's tables of options.

find_package(Python3 3.8 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "Python was not found, so the man pages and completions are left out")
  return()
endif()
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Without CMAKE_CROSSCOMPILING_EMULATOR, the man pages and completions are left out")
  return()
endif()

set(made ${CMAKE_CURRENT_BINARY_DIR}/made)
find_program(GPUERG_SCDOC scdoc)
if(GPUERG_SCDOC)
  set(man_options --scdoc ${GPUERG_SCDOC} --headers ${PROJECT_SOURCE_DIR}/include/gpuerg)
  install(DIRECTORY ${made}/man/ TYPE MAN)
else()
  message(STATUS "scdoc was not found, so the man pages are left out")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.py *.scd *.in ${PROJECT_SOURCE_DIR}/include/gpuerg/*.h)
add_custom_command(OUTPUT ${made}/gpuerg.bash ${made}/gpuerg.zsh ${made}/gpuerg.fish
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${made}
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_help.py --output ${made}
    --libraries $<TARGET_FILE_DIR:gpuerg> ${man_options}
    -- ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:gpuerg_command>
  DEPENDS gpuerg_command ${sources}
  COMMENT "Making the man pages and completions"
  VERBATIM)
add_custom_target(gpuerg_help ALL DEPENDS ${made}/gpuerg.bash)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${made}/gpuerg.bash DESTINATION ${data}/bash-completion/completions RENAME gpuerg)
install(FILES ${made}/gpuerg.zsh DESTINATION ${data}/zsh/site-functions RENAME _gpuerg)
install(FILES ${made}/gpuerg.fish DESTINATION ${data}/fish/vendor_completions.d)
