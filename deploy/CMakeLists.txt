# The .deb: both programs, and what runs the daemon as a service. `./dev package` builds it.
set(only_packaged COMPONENT service EXCLUDE_FROM_ALL)
install(FILES sktuned.service DESTINATION /lib/systemd/system ${only_packaged})
install(FILES sktune.toml DESTINATION /etc/sktune ${only_packaged})
install(FILES haproxy.cfg kubernetes.yaml DESTINATION share/doc/sktune/deploy ${only_packaged})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/sktune ${only_packaged})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  DESTINATION share/doc/sktune ${only_packaged})

foreach(component server service Unspecified)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} sktune ${component} /)
endforeach()
foreach(file conffiles postinst postrm prerm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/${file})
endforeach()
set(CPACK_PACKAGE_CONTACT "sktune" CACHE STRING "The package's Maintainer field")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tuned sparse solves on the CPU and the GPU, as a service")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "sktuned measures each sparse pattern once, stores the fastest plan, and serves
solves from it over gRPC or shared memory. sktune tunes ahead of time.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
