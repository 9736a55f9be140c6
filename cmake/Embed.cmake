# kinegraph_embed(TARGET FUNCTION BASE FILE...): builds files into a target, so that the program needs none
# beside it. Defines `std::span<const kinegraph::EmbeddedFile> kinegraph::FUNCTION()`, whose names are the
# paths from BASE.
function(kinegraph_embed target function base)
  set(symbols "")
  set(entries "")
  set(paths "")
  foreach(name IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "${function}_${name}" symbol)
    string(APPEND symbols
      "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${base}/${name}\"\n${symbol}_end: .byte 0\n.popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "    {\"${name}\", {+${symbol}, +${symbol}_end}},\n")
    # The hash makes the source change with the file, which no compiler cache can see through .incbin.
    file(MD5 ${base}/${name} hash)
    string(APPEND symbols "[[maybe_unused]] static const char ${symbol}_hash[] = \"${hash}\";\n")
    list(APPEND paths ${base}/${name})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  file(CONFIGURE OUTPUT ${function}.cpp @ONLY CONTENT [[
#include <span>
#include "sim/base/embedded_file.hpp"
@symbols@
namespace kinegraph {
std::span<const EmbeddedFile> @function@() {
  static const EmbeddedFile files[] = {
@entries@  };
  return files;
}
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
endfunction()
