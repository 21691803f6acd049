# The page's files, as data in the programs. They include it as "web/files.h".
find_program(NPM npm REQUIRED)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(built ${CMAKE_CURRENT_BINARY_DIR})

# The packages go into the build folder. The tests take axe-core from there too.
add_custom_command(OUTPUT node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${here}/package.json ${here}/package-lock.json .
  COMMAND ${NPM} ci --silent --no-audit --no-fund --ignore-scripts
    $<$<NOT:$<BOOL:${LOCKSTEP_TESTS}>>:--omit=dev>
  DEPENDS package.json package-lock.json
  COMMAND_EXPAND_LISTS VERBATIM)

file(GLOB modules CONFIGURE_DEPENDS *.js)
add_custom_command(OUTPUT bundle/live.js bundle/report.js bundle/style.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${built}/node_modules
    node_modules/.bin/esbuild ${here}/live.js ${here}/report.js ${here}/style.css
    --bundle --minify --log-level=warning --outdir=bundle
    "--banner:js=/* With uPlot, Copyright (c) Leon Sorokin, under the MIT licence. */"
  DEPENDS ${built}/node_modules/.package-lock.json ${modules} style.css
  VERBATIM)
add_custom_target(lockstep_bundle DEPENDS ${built}/bundle/live.js)

add_library(lockstep_web files.cc)
add_dependencies(lockstep_web lockstep_bundle)
target_include_directories(lockstep_web PUBLIC ..)
target_compile_options(lockstep_web PRIVATE --embed-dir=${built})
target_link_libraries(lockstep_web PRIVATE absl::strings)
# Debian's ccache does not notice a change to an embedded file.
set_target_properties(lockstep_web PROPERTIES CXX_COMPILER_LAUNCHER "")
