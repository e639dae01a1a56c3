# wattmark_embed(TARGET FILE) lets TARGET's sources include "NAME.inc", which holds the text of
# FILE as one string literal.
function(wattmark_embed target file)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" embedded_text)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${name}.inc"
       CONTENT "R\"embedded(@embedded_text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/embedded")
endfunction()
