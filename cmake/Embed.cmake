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

# wattmark_embed_folder(TARGET FOLDER) does the same for "FOLDER.inc", which holds {"NAME", "TEXT"},
# for each file in FOLDER.
function(wattmark_embed_folder target folder)
  file(GLOB files CONFIGURE_DEPENDS "${folder}/*")
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME)
    wattmark_embed(${target} "${file}")
    string(APPEND entries "{\"${name}\",\n#include \"${name}.inc\"\n},\n")
  endforeach()
  get_filename_component(name "${folder}" NAME)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${name}.inc" CONTENT "@entries@" @ONLY)
endfunction()
