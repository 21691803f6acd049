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

# Most of the rest goes on instantiating the same templates in each file, so a target is compiled
# several files at a time.
function(unite target folder)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
  # GCC takes every included file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX [[^[^/].*\.cc$]])
  foreach(source IN LISTS sources)
    # Highway compiles a kernel by including it once for each instruction set.
    file(STRINGS ${folder}/${source} kernel REGEX HWY_TARGET_INCLUDE)
    if(kernel)
      set_source_files_properties(${folder}/${source} TARGET_DIRECTORY ${target}
        PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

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
    unite(${target} ${folder})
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

# All that clang-tidy needs to have been built.
foreach(target lockstep_messages lockstep_grpc lockstep_remote_write)
  get_target_property(sources ${target} SOURCES)
  list(APPEND generated ${sources})
endforeach()
list(FILTER generated INCLUDE REGEX [[\.pb\.h$]])
add_custom_target(headers DEPENDS ${generated}
  ${PROJECT_BINARY_DIR}/proto/grpc/health/v1/health.pb.h)
add_dependencies(headers headers_optimised headers_plain lockstep_bundle)
