if(SKBUILD)
  # A wheel leaves out what only a C program or the system needs.
  install(TARGETS gpuerg)
  return()
endif()

include(library.cmake)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

if(GPUERG_BUILD_COMMAND)
  # systemd looks in lib, whatever the system calls its folder of libraries.
  install(FILES gpuerg.service DESTINATION lib/systemd/system)
  install(FILES grafana-dashboard.json daemonset.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuerg)
  add_subdirectory(help)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cpack.cmake)
endif()
