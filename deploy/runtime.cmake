# Debian 12's libstdc++ is too old for what GCC 16 compiles, so the programs carry GCC's own in
# lib/lockstep, built and installed alike. Debian's C++ libraries then share that one copy, whereas
# static linking would put two in the process.
set(runtime_folder lib/lockstep)
set(CMAKE_INSTALL_RPATH $ORIGIN/../${runtime_folder})
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${runtime_folder})
foreach(name libstdc++.so.6 libgcc_s.so.1)
  unset(library)
  find_file(library ${name} PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
  file(REAL_PATH ${library} library)
  set(copy ${PROJECT_BINARY_DIR}/${runtime_folder}/${name})
  # Debug information is nine tenths of it.
  execute_process(COMMAND ${CMAKE_STRIP} --strip-debug -o ${copy}.new ${library}
    COMMAND_ERROR_IS_FATAL ANY)
  # A running program may have the old one mapped.
  file(RENAME ${copy}.new ${copy})
  install(FILES ${copy} DESTINATION ${runtime_folder} COMPONENT programs)
endforeach()
