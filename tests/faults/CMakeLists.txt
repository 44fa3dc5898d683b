# ThreadSanitizer's runs cost too much for thousands of them.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=thread")
  return()
endif()

# A second product, linked from the same objects with the switch of switch/switch.h, in this folder
# of the build. Its bin/ and lib/ lie as the real ones do.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
find_package(Threads REQUIRED)

add_library(fault_switch SHARED switch/libc.c switch/sites.c switch/vendors.c)
target_include_directories(fault_switch PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fault_switch PRIVATE FAULTS_HELPERS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_libraries(fault_switch PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS switch/libc.c)
file(STRINGS switch/libc.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\(([a-z0-9_]+),.*" "\\1")
list(APPEND wrapped asprintf dlsym fexecve)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")

add_custom_target(faults)

function(link_with_switch target file)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} LINKER_LANGUAGE C)
  target_link_libraries(${target} PRIVATE ${ARGN} fault_switch)
  target_link_options(${target} PRIVATE ${wrapped})
  add_dependencies(faults ${target})
endfunction()

# LeakSanitizer needs no instrumented code, so every build has it.
function(check_leaks target)
  if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize=address")
    target_link_options(${target} PRIVATE -fsanitize=leak)
  endif()
  add_dependencies(faults ${target})
endfunction()

add_library(faulty_library SHARED
  $<TARGET_OBJECTS:gpuerg_objects> $<TARGET_OBJECTS:gpuerg_tuner_objects>)
link_with_switch(faulty_library gpuerg-faulty)

add_executable(faulty_tuner_worker
  $<TARGET_OBJECTS:gpuerg_tuner_worker> $<TARGET_OBJECTS:gpuerg_objects>)
link_with_switch(faulty_tuner_worker gpuerg-tune)
add_executable(faulty_cuda_helper $<TARGET_OBJECTS:gpuerg_cuda_helper>)
link_with_switch(faulty_cuda_helper gpuerg-cuda-order)

file(GLOB sources CONFIGURE_DEPENDS scenarios/*.c)
add_executable(fault_scenarios ${sources})
target_link_libraries(fault_scenarios PRIVATE faulty_library fault_switch fake_board)
check_leaks(fault_scenarios)
add_dependencies(faults fake_cuda fake_cupti fake_nvml fake_nvrtc fake_opencl)

if(TARGET gpuerg_command)
  add_executable(faulty_command $<TARGET_OBJECTS:gpuerg_command>)
  link_with_switch(faulty_command gpuerg gpuerg_commands faulty_library)
  check_leaks(faulty_command)

  add_library(faulty_injector MODULE $<TARGET_OBJECTS:gpuerg_inject>)
  link_with_switch(faulty_injector gpuerg-inject gpuerg_static)
  target_link_options(faulty_injector PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/trace/inject.map LINKER:-z,nodelete)
  set_target_properties(faulty_injector PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpuerg)
  add_dependencies(faults traced_program)
endif()

# An interpreter without the sanitizers' run-time libraries cannot load an extension that has them.
if(TARGET gpuerg_python AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  add_library(faulty_python MODULE $<TARGET_OBJECTS:gpuerg_python>)
  link_with_switch(faulty_python _native faulty_library)
  set_target_properties(faulty_python PROPERTIES PREFIX "" SUFFIX .abi3.so)
endif()

gpuerg_add_pytests(faults)
