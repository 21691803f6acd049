# Calls out over HTTP, and the encoding of URLs.
add_library(lockstep_net http_client.cc libcurl.cc url.cc)
target_link_libraries(lockstep_net
  PUBLIC lockstep_base
  PRIVATE $<COMPILE_ONLY:CURL::libcurl> ${CMAKE_DL_LIBS})
