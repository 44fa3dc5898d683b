# systemd looks in lib, whatever the system calls its folder of libraries.
install(FILES gpuerg.service DESTINATION lib/systemd/system)
install(FILES grafana-dashboard.json DESTINATION ${CMAKE_INSTALL_DATADIR}/gpuerg)
