# The API, over gRPC and HTTP, with its tokens, TLS and metrics.
find_package(OpenSSL REQUIRED)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_library(lockstep_server
  address.cc api.cc declared_streams.cc listing.cc metrics.cc source_board.cc source_thread.cc upload.cc
  write_request.cc auth/access.cc auth/local_user.cc
  auth/tls.cc
  grpc/backup_call.cc grpc/calls.cc grpc/grpc_server.cc grpc/ingest_call.cc grpc/watch_call.cc
  http/http_routes.cc http/http_server.cc)
target_link_libraries(lockstep_server
  PUBLIC lockstep_notify lockstep_rpc lockstep_sources OpenSSL::Crypto
  PRIVATE lockstep_web OpenSSL::SSL ${GRPC_REFLECTION} PkgConfig::PROMETHEUS)
set_source_files_properties(metrics.cc PROPERTIES
  COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")
