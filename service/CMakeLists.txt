find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)

# A folder includes only those before it, which .ci/check-includes holds it to.
foreach(folder
    base options net stats baseline detect calibrate migrate monitor ingest tables store streams
    sources notify rpc server cluster)
  add_subdirectory(${folder})
endforeach()

add_library(lockstep_daemon config_file.cc daemon.cc heap.cc logging.cc targets.cc)
target_link_libraries(lockstep_daemon PUBLIC lockstep_cluster PRIVATE yaml-cpp)

add_executable(lockstepd main.cc)
target_compile_definitions(lockstepd PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstepd PRIVATE lockstep_daemon lockstep_health CLI11::CLI11)
# It loads libcurl by itself. This makes a missing one show at once, and to whatever packages it.
target_link_libraries(lockstepd PRIVATE
  "-Wl,--push-state,--no-as-needed,${CURL_LIBRARIES},--pop-state")
# The flag parser is slow to optimise and runs once.
target_compile_options(lockstepd PRIVATE -O0)
