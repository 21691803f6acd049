add_executable(claims chart.cc claims.cc)
target_link_libraries(claims PRIVATE lockstep_stats)
# Both spend their time in the library.
target_compile_options(claims PRIVATE -O0)

add_custom_target(figures COMMAND claims ${PROJECT_SOURCE_DIR}/docs/figures USES_TERMINAL)
