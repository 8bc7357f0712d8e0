# The libraries, as gprof_lite_<name>. Each is taken from the machine, or else downloaded from its
# makers. All are linked statically, since binaries are carried to machines that lack them.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
find_package(Threads REQUIRED)

# Downloads a library's source and sets `source` to its folder. Its own build files are not used.
# For a copy that is unpacked already, set FETCHCONTENT_SOURCE_DIR_<NAME>.
function(gprof_lite_download name debian_package sha256)
  if(NOT GPROF_LITE_DOWNLOAD)
    message(FATAL_ERROR "${name} was not found. scripts/setup installs what is missing.")
  endif()
  message(NOTICE "No usable ${name} is installed, so its source is fetched. "
                 "Without a network, install it first: on Debian or Ubuntu, ${debian_package}.")
  FetchContent_Declare(${name} URL ${ARGN} URL_HASH SHA256=${sha256} SOURCE_SUBDIR unused)
  FetchContent_MakeAvailable(${name})
  set(source "${${name}_SOURCE_DIR}" PARENT_SCOPE)
endfunction()

# A library of headers: `imported` if its package was found, else a download with these arguments.
function(gprof_lite_headers name imported)
  add_library(gprof_lite_${name} INTERFACE)
  if(TARGET ${imported})
    target_link_libraries(gprof_lite_${name} INTERFACE ${imported})
  else()
    gprof_lite_download(${name} ${ARGN})
    target_include_directories(gprof_lite_${name} SYSTEM INTERFACE "${source}/include")
  endif()
endfunction()

find_package(fmt 8 QUIET)
gprof_lite_headers(fmt fmt::fmt-header-only libfmt-dev
  8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0
  https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz)
target_compile_definitions(gprof_lite_fmt INTERFACE FMT_HEADER_ONLY=1)

find_package(CLI11 2.1 QUIET)
gprof_lite_headers(cli11 CLI11::CLI11 libcli11-dev
  46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da
  https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz)

find_package(nlohmann_json 3.9 QUIET)
gprof_lite_headers(json nlohmann_json::nlohmann_json nlohmann-json3-dev
  4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187
  https://github.com/nlohmann/json/archive/v3.12.0.tar.gz)

# Only for its Unicode encodings. Its package defines no target in every version.
find_path(RAPIDJSON_HEADERS rapidjson/encodedstream.h)
if(RAPIDJSON_HEADERS)
  add_library(rapidjson_headers INTERFACE IMPORTED)
  target_include_directories(rapidjson_headers INTERFACE "${RAPIDJSON_HEADERS}")
endif()
gprof_lite_headers(rapidjson rapidjson_headers rapidjson-dev
  2d2601a82d2d3b7e143a3c8d43ef616671391034bc46891a9816b79cf2d3e7a8
  https://github.com/Tencent/rapidjson/archive/24b5e7a8b27f42fa16b96fc70aade9106cf7102f.tar.gz)

# A library in C: the archive beside the one that its package found, else SOURCES of a download.
# Only a build that may not download settles for a shared one.
function(gprof_lite_c_library name package)
  cmake_parse_arguments(PARSE_ARGV 2 this "" "LIBRARY;ARCHIVE" "DOWNLOAD;SOURCES;DEFINITIONS;NEEDS")
  set(target gprof_lite_${name})
  add_library(${target} INTERFACE)
  if(${package}_FOUND)
    cmake_path(REPLACE_FILENAME this_LIBRARY ${this_ARCHIVE} OUTPUT_VARIABLE archive)
  endif()
  if(${package}_FOUND AND EXISTS "${archive}")
    set(library "${archive}")
    set(headers ${${package}_INCLUDE_DIRS})
  elseif(${package}_FOUND AND NOT GPROF_LITE_DOWNLOAD)
    set(library "${this_LIBRARY}")
    set(headers ${${package}_INCLUDE_DIRS})
    # An installed launcher must still find it, also in .deps/.
    cmake_path(GET library PARENT_PATH folder)
    set(gprof_lite_library_folders ${gprof_lite_library_folders} "${folder}" PARENT_SCOPE)
  else()
    gprof_lite_download(${name} ${this_DOWNLOAD})
    set(library ${target}_source)
    set(headers "${source}")
    list(TRANSFORM this_SOURCES PREPEND "${source}/")
    add_library(${library} STATIC ${this_SOURCES})
    target_compile_definitions(${library} PRIVATE ${this_DEFINITIONS})
    # -O3 takes much longer over SQLite, which is not on the paths that need speed.
    target_compile_options(${library} PRIVATE -O2 -w)
  endif()
  target_include_directories(${target} SYSTEM INTERFACE ${headers})
  target_link_libraries(${target} INTERFACE "${library}" ${this_NEEDS})
endfunction()

find_package(SQLite3 3.31 QUIET)
gprof_lite_c_library(sqlite SQLite3 LIBRARY "${SQLite3_LIBRARY}" ARCHIVE libsqlite3.a
  NEEDS Threads::Threads m ${CMAKE_DL_LIBS}
  DOWNLOAD libsqlite3-dev 926ef8d3eab93fbf6e06011901273eec076b25594a4e1cdadd50c987f4f6d64e
           https://www.sqlite.org/2026/sqlite-autoconf-3540100.tar.gz
  SOURCES sqlite3.c
  DEFINITIONS SQLITE_OMIT_LOAD_EXTENSION)

find_package(ZLIB 1.2 QUIET)
gprof_lite_c_library(zlib ZLIB LIBRARY "${ZLIB_LIBRARIES}" ARCHIVE libz.a
  DOWNLOAD zlib1g-dev bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
           https://zlib.net/fossils/zlib-1.3.2.tar.gz
           https://gnupg.org/ftp/gcrypt/zlib/zlib-1.3.2.tar.gz
  SOURCES adler32.c crc32.c deflate.c gzclose.c gzlib.c gzread.c gzwrite.c inffast.c inflate.c
          inftrees.c trees.c zutil.c
  DEFINITIONS Z_HAVE_UNISTD_H)

# elfutils' libdw names and unwinds native frames. It has no build files for CMake, so it is not
# downloaded; a build without it says in its reports that those frames have no names.
add_library(gprof_lite_libdw INTERFACE)
find_path(LIBDW_HEADERS elfutils/libdwfl.h)
set(libdw_archives "")
foreach(name dw elf lzma bz2 zstd)
  find_library(LIBDW_ARCHIVE_${name} lib${name}.a)
  list(APPEND libdw_archives "${LIBDW_ARCHIVE_${name}}")
endforeach()
if(LIBDW_HEADERS AND NOT libdw_archives MATCHES "NOTFOUND")
  # The archives of elfutils 0.192, which Debian 13 has, lack an object that they need.
  list(GET libdw_archives 0 1 own_archives)
  execute_process(COMMAND "${CMAKE_NM}" ${own_archives} OUTPUT_VARIABLE symbols ERROR_QUIET)
  if(symbols MATCHES " U eu_tsearch" AND NOT symbols MATCHES " T eu_tsearch")
    list(TRANSFORM own_archives REPLACE "[.]a$" .so OUTPUT_VARIABLE libdw_archives)
  endif()
  target_include_directories(gprof_lite_libdw SYSTEM INTERFACE "${LIBDW_HEADERS}")
  target_compile_definitions(gprof_lite_libdw INTERFACE GPROF_LITE_LIBDW)
  # By its file, as CMake may put a target that others link too before these.
  get_target_property(zlib gprof_lite_zlib INTERFACE_LINK_LIBRARIES)
  target_link_libraries(gprof_lite_libdw INTERFACE ${libdw_archives} ${zlib} ${CMAKE_DL_LIBS})
else()
  message(NOTICE "No static libdw is installed, so --stacks will not name C, C++ or Fortran code. "
                 "scripts/setup installs it.")
endif()

# cpp-httplib answers Prometheus. Only its single header will do: Debian splits that into a shared
# library. Like libdw it is optional; a build without it refuses --prometheus with a port.
add_library(gprof_lite_httplib INTERFACE)
find_path(HTTPLIB_HEADERS httplib.h)
if(HTTPLIB_HEADERS)
  file(STRINGS "${HTTPLIB_HEADERS}/httplib.h" httplib_is_usable
       REGEX "^inline ThreadPool::ThreadPool.size_t n, size_t max_n")
endif()
if(httplib_is_usable)
  target_include_directories(gprof_lite_httplib SYSTEM INTERFACE "${HTTPLIB_HEADERS}")
  target_compile_definitions(gprof_lite_httplib INTERFACE GPROF_LITE_HTTPLIB)
else()
  message(NOTICE "No single header of cpp-httplib 0.43 is installed, so --prometheus will only "
                 "write files. scripts/setup installs it.")
endif()

# Binaries carry their C++ runtime, so they run on other machines and inside other programs.
add_library(gprof_lite_portable INTERFACE)
target_link_options(gprof_lite_portable INTERFACE -static-libstdc++ -static-libgcc)
