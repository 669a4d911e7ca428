pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
add_folder_library(viewer analysis PkgConfig::JSON_C PkgConfig::PNG PkgConfig::ZLIB)

# The page: its C, and its HTML, CSS and JavaScript as a table of bytes.
file(GLOB page_sources CONFIGURE_DEPENDS page/*.c)
file(GLOB assets CONFIGURE_DEPENDS assets/*.html assets/*.css assets/*.js)
set(table ${PROJECT_BINARY_DIR}/generated/page_assets.c)
add_custom_command(OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${assets}" -DOUTPUT=${table} -P ${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake
    DEPENDS ${assets} page/embed.cmake VERBATIM)
target_sources(viewer PRIVATE ${page_sources} ${table})
