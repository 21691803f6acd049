find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

# All that needs no socket, so that tests can run it under a faulty disk or ThreadSanitizer.
add_library(lockstep_server
  access.cc api.cc bookmarks.cc config_file.cc declared_streams.cc journal.cc limiter.cc notice.cc notifier.cc
  pages.cc recipient.cc registry.cc stream.cc stream_recovery.cc stream_state.cc update.cc
  upload.cc workers.cc
  cluster/delivery.cc cluster/inbox.cc cluster/letter.cc cluster/owners.cc cluster/restore.cc
  cluster/share.cc cluster/shared_keys.cc)
target_link_libraries(lockstep_server
  PUBLIC lockstep_stats lockstep_store OpenSSL::Crypto spdlog::spdlog
  PRIVATE yaml-cpp)

add_executable(lockstepd
  address.cc backup_call.cc calls.cc grpc_server.cc heap.cc http_routes.cc http_server.cc
  ingest_call.cc logging.cc main.cc metrics.cc server.cc tls.cc watch_call.cc
  cluster/cluster.cc cluster/membership.cc cluster/peers.cc cluster/relay_call.cc
  cluster/relay_stream.cc)
target_compile_definitions(lockstepd PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstepd PRIVATE
  lockstep_server lockstep_health PkgConfig::GRPC ${GRPC_REFLECTION} CLI11::CLI11 OpenSSL::SSL
  lockstep_web PkgConfig::PROMETHEUS)

# The flag parser is slow to optimise and runs once.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)
