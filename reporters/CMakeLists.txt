gprof_lite_component(reporters)
target_link_libraries(gprof_lite_reporters
  PUBLIC gprof_lite_analysis
  PRIVATE gprof_lite_json gprof_lite_zlib)

include(../cmake/Embed.cmake)
file(GLOB assets CONFIGURE_DEPENDS html/page/*.html html/page/*.css html/page/*.js)
gprof_lite_embed("${CMAKE_CURRENT_BINARY_DIR}/page_assets.inc" ${assets})
target_include_directories(gprof_lite_reporters PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
