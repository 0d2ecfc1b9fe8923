# Puts the page's files in a header: cmake -DPAGE=DIR -DMODULES=a,b -DOUTPUT=FILE -P embed-page.cmake
# The modules become one script, so each comes after those that it imports.
file(READ ${PAGE}/page.html frame)
file(READ ${PAGE}/page.css style)
string(REPLACE "," ";" MODULES ${MODULES})
foreach(module ${MODULES})
  file(READ ${PAGE}/${module}.js text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
file(WRITE ${OUTPUT} "#pragma once
#include <string_view>
inline constexpr std::string_view kPageFrame = R\"page(${frame})page\";
inline constexpr std::string_view kPageStyle = R\"page(${style})page\";
inline constexpr std::string_view kPageScript = R\"page(${script})page\";
")
