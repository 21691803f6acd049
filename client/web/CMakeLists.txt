# Makes the page's files into the constants of "web/files.h".
foreach(name page.html style.css dom.js charts.js views.js live.js report.js)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ ${name} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name})
endforeach()

set(shared "${dom_js}${charts_js}${views_js}")
set(live_script "${shared}${live_js}")

set(head "<script src=\"live.js\" defer></script>")
set(tail "")
string(CONFIGURE "${page_html}" live_page @ONLY)

set(head "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">")
set(tail "<script id=\"report\" type=\"application/json\">%REPORT%</script>
<script>${shared}${report_js}</script>")
string(CONFIGURE "${page_html}" report_page @ONLY)

configure_file(files.h.in include/web/files.h @ONLY)
add_library(lockstep_web INTERFACE)
target_include_directories(lockstep_web SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/include)
