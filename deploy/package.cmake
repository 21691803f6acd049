# What `cmake --install` copies, and the two Debian packages that `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS lockstep lockstepd COMPONENT programs)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/lockstep COMPONENT programs)
install(DIRECTORY docs DESTINATION share/doc/lockstep COMPONENT programs)
install(FILES deploy/alertmanager.tmpl deploy/lockstep.yaml deploy/prometheus-rules.yml
  DESTINATION share/lockstep COMPONENT programs)
install(DIRECTORY proto/lockstep DESTINATION share/lockstep/proto COMPONENT programs)

# These have fixed paths, so only the package holds them.
install(FILES deploy/lockstepd.service DESTINATION /lib/systemd/system
  COMPONENT service EXCLUDE_FROM_ALL)
install(FILES deploy/lockstep.yaml DESTINATION /etc/lockstep COMPONENT service EXCLUDE_FROM_ALL)

foreach(name messages grpc base stats baseline detect calibrate migrate monitor rpc client)
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lockstep_${name} PUBLIC cxx_std_26)
  install(TARGETS lockstep_${name} EXPORT Lockstep
    ARCHIVE COMPONENT libraries INCLUDES DESTINATION include/lockstep)
endforeach()
foreach(header client/cpp/client.h
    service/base/invalid.h service/base/names.h service/base/quoting.h service/base/rows.h
    service/monitor/config.h service/monitor/entry.h service/monitor/monitor.h
    service/stats/selection.h service/stats/tester.h service/stats/set_class.h
    service/stats/simulation.h service/stats/statistic.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION include/lockstep/${folder} COMPONENT libraries)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/lockstep DESTINATION include/lockstep
  COMPONENT libraries FILES_MATCHING PATTERN *.pb.h)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Lockstep)
install(EXPORT Lockstep NAMESPACE Lockstep:: FILE LockstepTargets.cmake
  DESTINATION ${config_folder} COMPONENT libraries)
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES deploy/LockstepConfig.cmake ${PROJECT_BINARY_DIR}/LockstepConfigVersion.cmake
  DESTINATION ${config_folder} COMPONENT libraries)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Lockstep project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells when channels start moving together, pile up or shift")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL programs service libraries)
set(CPACK_COMPONENT_PROGRAMS_GROUP server)
set(CPACK_COMPONENT_SERVICE_GROUP server)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_NAME lockstep)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "adduser, ca-certificates, tzdata")
set(scripts conffiles postinst prerm)
list(TRANSFORM scripts PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${scripts})
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME liblockstep-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS "libabsl-dev, libgrpc++-dev, libhwy-dev, \
liblemon-dev, libprotobuf-dev, libtbb-dev, pkg-config")
# It holds the C++ runtime.
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_RECOMMENDS lockstep)
include(CPack)
