# Parsing the same library headers is most of the time that a build takes, so it is done once for
# optimised targets and once for the others.
set(headers
  <algorithm> <chrono> <filesystem> <format> <functional> <future> <map> <mdspan> <memory> <mutex>
  <print> <random> <ranges> <thread> <variant>
  <absl/status/statusor.h> <google/protobuf/extension_set.h> <google/protobuf/message.h>
  <google/protobuf/timestamp.pb.h> <google/protobuf/util/time_util.h>)

file(CONFIGURE OUTPUT empty.cc CONTENT "")
foreach(kind optimised plain)
  add_library(headers_${kind} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_precompile_headers(headers_${kind} PRIVATE ${headers})
endforeach()
target_compile_options(headers_plain PRIVATE -O0)
if(LOCKSTEP_TESTS)
  target_precompile_headers(headers_plain PRIVATE <gmock/gmock.h>)
endif()

function(precompile_below folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(options ${target} COMPILE_OPTIONS)
    if(type MATCHES "INTERFACE|UTILITY")
      continue()
    elseif(-O0 IN_LIST options)
      target_precompile_headers(${target} REUSE_FROM headers_plain)
    else()
      target_precompile_headers(${target} REUSE_FROM headers_optimised)
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    precompile_below(${below})
  endforeach()
endfunction()

get_directory_property(folders SUBDIRECTORIES)
list(FILTER folders EXCLUDE REGEX /proto$)
foreach(folder IN LISTS folders)
  precompile_below(${folder})
endforeach()

# Most of the rest goes on instantiating the same templates in each file, so these libraries are
# compiled several files at a time. clang-tidy and the sanitizers still see each file by itself.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(name cluster commands daemon migrate notify server sources store streams tables)
    set_target_properties(lockstep_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
    # It takes every included file for a header.
    target_compile_options(lockstep_${name} PRIVATE -Wno-subobject-linkage)
  endforeach()
endif()

# All that clang-tidy needs to have been built.
foreach(target lockstep_messages lockstep_grpc lockstep_remote_write)
  get_target_property(sources ${target} SOURCES)
  list(APPEND generated ${sources})
endforeach()
list(FILTER generated INCLUDE REGEX [[\.pb\.h$]])
add_custom_target(headers DEPENDS ${generated}
  ${PROJECT_BINARY_DIR}/proto/grpc/health/v1/health.pb.h)
add_dependencies(headers headers_optimised headers_plain lockstep_bundle)
